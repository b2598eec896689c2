/* Lines and inlined functions. A unit is indexed when an address first falls in it. */
#include <dwarf.h>
#include <gelf.h>

#include "binary/parts.h"
#include "binary/source_lines.h"
#include "binary/source_names.h"
#include "binary/source_spans.h"

/* A function that has code, or an inlined copy of one. */
struct instance {
	Dwarf_Die entry;
	uint32_t caller; /* an earlier instance, or NO_SPAN if it is not inlined */
	bool is_known;	 /* and so are these: */
	unsigned call_line;
	const char *name, *call_file;
};

struct unit {
	Dwarf_Die entry;     /* its skeleton, if it is split */
	struct lines *lines; /* NULL until it is indexed */
	VECTOR(struct instance) instances;
	span_list spans;
};

struct sources {
	struct line_sections sections;
	VECTOR(struct unit) units;
	span_list spans; /* from the units themselves, since clang writes no .debug_aranges */
	struct source_names names;
	VECTOR(struct source_frame) frames;
};

/* Those that were compressed have been inflated in place. */
static struct bytes section_contents(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

static struct line_sections sections_find(Elf *elf)
{
	struct line_sections found = { .code_start = UINT64_MAX };
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		name += strspn(name, ".z");
		if (header.sh_flags & SHF_EXECINSTR && header.sh_addr)
			found.code_start = MIN(found.code_start, header.sh_addr);
		else if (!strcmp(name, "debug_line"))
			found.line = section_contents(section);
		else if (!strcmp(name, "debug_line_str"))
			found.line_str = section_contents(section);
		else if (!strcmp(name, "debug_str"))
			found.str = section_contents(section);
	}
	return found;
}

/*
 * Returns whether the entry has code. The linker moves a function that it drops to address 0, from
 * where a long one reaches real code.
 */
static bool ranges_add(const struct sources *sources, Dwarf_Die *entry, span_list *spans,
		       size_t number)
{
	size_t before = spans->count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
		if (start >= sources->sections.code_start)
			spans_add(spans, start, end, number);
	return spans->count > before;
}

static struct sources *sources_new(Dwarf *dwarf)
{
	struct sources *sources = NEW(struct sources);
	Dwarf_Die entry;

	if (!dwarf)
		return sources;
	sources->sections = sections_find(dwarf_getelf(dwarf));
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL);)
		if (entry.addr &&
		    ranges_add(sources, &entry, &sources->spans, sources->units.count))
			*VECTOR_ADD(&sources->units) = (struct unit){ entry };
	spans_sort(&sources->spans);
	return sources;
}

void sources_free(struct sources *sources)
{
	VECTOR_EACH(unit, &sources->units) {
		lines_free(unit->lines);
		free(unit->instances.items);
		free(unit->spans.items);
	}
	source_names_cleanup(&sources->names);
	free(sources->units.items);
	free(sources->spans.items);
	free(sources->frames.items);
	free(sources);
}

/* Even a function without code may hold a class, whose methods have some. */
static void instances_add(const struct sources *sources, struct unit *unit, Dwarf_Die *parent,
			  uint32_t caller, int depth)
{
	CHILD_EACH(child, parent) {
		int tag = dwarf_tag(child);
		uint32_t inner = tag == DW_TAG_subprogram ? NO_SPAN : caller;

		if (tag == DW_TAG_subprogram ||
		    (tag == DW_TAG_inlined_subroutine && caller != NO_SPAN)) {
			if (ranges_add(sources, child, &unit->spans, unit->instances.count)) {
				*VECTOR_ADD(&unit->instances) = (struct instance){ *child, inner };
				inner = unit->instances.count - 1;
			}
		}
		if (depth < MOST_NESTING && tag != DW_TAG_enumeration_type &&
		    dwarf_haschildren(child) > 0)
			instances_add(sources, unit, child, inner, depth + 1);
	}
}

static uint64_t attribute_number(Dwarf_Die *entry, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute space;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(entry, name, &space), &number) ? otherwise : number;
}

/* A skeleton has the lines. libdw finds the rest, and checks that it is of the same build. */
static void unit_index(struct object *object, const struct sources *sources, struct unit *unit)
{
	Dwarf_Attribute folder;
	Dwarf_Die contents = object_unit_contents(object, unit->entry);

	unit->lines = lines_read(
		&sources->sections, attribute_number(&unit->entry, DW_AT_stmt_list, UINT64_MAX),
		dwarf_formstring(dwarf_attr(&unit->entry, DW_AT_comp_dir, &folder)));
	instances_add(sources, unit, &contents, NO_SPAN, 0);
	spans_sort(&unit->spans);
}

static const struct instance *instance_get(struct sources *sources, struct unit *unit,
					   uint32_t number)
{
	struct instance *instance = &unit->instances.items[number];

	if (!instance->is_known) {
		instance->is_known = true;
		instance->name = source_name(&sources->names, instance->entry);
		instance->call_line = attribute_number(&instance->entry, DW_AT_call_line, 0);
		instance->call_file =
			lines_file(unit->lines,
				   attribute_number(&instance->entry, DW_AT_call_file, UINT64_MAX));
	}
	return instance;
}

size_t object_source(struct object *object, uint64_t address, const struct source_frame **ret)
{
	struct object_readers *readers = object_readers(object);
	struct sources *sources =
		readers->sources ?: (readers->sources = sources_new(object_dwarf(object)));
	/* Every unit that has a copy of an inline function may claim the one that was kept. */
	uint32_t number = spans_find(&sources->spans, address).first;

	*ret = NULL;
	if (number == NO_SPAN)
		return 0;

	struct unit *unit = &sources->units.items[number];
	if (!unit->lines)
		unit_index(object, sources, unit);

	struct source_frame frame = lines_find(unit->lines, address);
	sources->frames.count = 0;
	for (number = spans_find(&unit->spans, address).last; number != NO_SPAN;) {
		const struct instance *instance = instance_get(sources, unit, number);
		frame.function = instance->name;
		*VECTOR_ADD(&sources->frames) = frame;
		frame = (struct source_frame){ NULL, instance->call_file, instance->call_line };
		number = instance->caller;
	}
	if (!sources->frames.count && frame.file)
		*VECTOR_ADD(&sources->frames) = frame;
	*ret = sources->frames.items;
	return sources->frames.count;
}
