#include "binary/source_names.h"

#include <dwarf.h>
#include <string.h>

#include "binary/source_spans.h"

#define MOST_LINKS 32 /* damaged entries can refer to each other in a ring */

/* An entry does not know its parent. These are a unit's named scopes, by the bytes they span. */
struct outline {
	VECTOR(Dwarf_Die) scopes;
	span_list spans;
};

static bool tag_qualifies(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

/* Returns the position of the last entry that it met. */
static uintptr_t outline_add(struct outline *outline, Dwarf_Die *parent, int depth)
{
	uintptr_t last = (uintptr_t)parent->addr;

	CHILD_EACH(child, parent) {
		int tag = dwarf_tag(child);
		size_t number = outline->scopes.count;

		last = (uintptr_t)child->addr;
		if (depth == MOST_NESTING || dwarf_haschildren(child) <= 0)
			continue;
		if (tag_qualifies(tag)) {
			*VECTOR_ADD(&outline->scopes) = *child;
			last = outline_add(outline, child, depth + 1);
			spans_add(&outline->spans, (uintptr_t)child->addr + 1, last + 1, number);
		} else if (tag == DW_TAG_lexical_block) {
			last = outline_add(outline, child, depth + 1);
		}
	}
	return last;
}

/* NULL at the top of its unit. */
static const Dwarf_Die *scope_of(struct source_names *names, Dwarf_Die *entry, Dwarf_Die *unit)
{
	struct outline *outline = map_get(&names->outlines, (uintptr_t)entry->cu);

	if (!outline) {
		outline = NEW(struct outline);
		outline_add(outline, unit, 0);
		spans_sort(&outline->spans);
		map_put(&names->outlines, (uintptr_t)entry->cu, outline);
	}
	uint32_t number = spans_find(&outline->spans, (uintptr_t)entry->addr).last;
	return number == NO_SPAN ? NULL : &outline->scopes.items[number];
}

static Dwarf_Die declaration_of(Dwarf_Die entry)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int i = 0; i < MOST_LINKS; i++, entry = next)
		if (!dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &link)
					       ?: dwarf_attr(&entry, DW_AT_specification, &link)
					       ?: dwarf_attr(&entry, DW_AT_signature, &link),
				       &next))
			break;
	return entry;
}

static bool unit_is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

/* `member` is the name of what was found in it, which is all that marks a lambda's type. */
static const char *nameless(Dwarf_Die *scope, const char *member)
{
	if (dwarf_tag(scope) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return strncmp(member, "operator()", strlen("operator()")) ? "{unnamed type}" : "{lambda}";
}

static char *name_build(struct source_names *names, Dwarf_Die entry, const char *own)
{
	char *name = string_format("%s", own);
	Dwarf_Die unit;

	for (int i = 0; i < MOST_LINKS && dwarf_diecu(&entry, &unit, NULL, NULL); i++) {
		const Dwarf_Die *scope = unit_is_c(&unit) ? NULL : scope_of(names, &entry, &unit);
		if (!scope)
			break;

		AUTO_FREE char *inner = name;
		entry = declaration_of(*scope);
		name = string_format("%s::%s", dwarf_diename(&entry) ?: nameless(&entry, inner),
				     inner);
	}
	return name;
}

const char *source_name(struct source_names *names, Dwarf_Die function)
{
	Dwarf_Attribute space;
	const char *name = dwarf_formstring(
		dwarf_attr_integrate(&function, DW_AT_linkage_name, &space)
			?: dwarf_attr_integrate(&function, DW_AT_MIPS_linkage_name, &space));

	if (name || !(name = dwarf_diename(&function)))
		return name;

	Dwarf_Die declaration = declaration_of(function);
	char *built = map_get(&names->built, (uintptr_t)declaration.addr);
	if (!built) {
		built = name_build(names, declaration, name);
		map_put(&names->built, (uintptr_t)declaration.addr, built);
	}
	return built;
}

void source_names_cleanup(struct source_names *names)
{
	MAP_EACH(entry, &names->outlines) {
		struct outline *outline = entry->value;
		free(outline->scopes.items);
		free(outline->spans.items);
		free(outline);
	}
	map_cleanup(&names->outlines);
	map_free_values(&names->built);
}
