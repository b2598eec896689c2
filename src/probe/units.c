#include "probe/units.h"

#include "base/cursor.h"

static void sections_find(struct units *units)
{
	const struct {
		const char *name;
		struct bytes *bytes;
	} wanted[] = { { "debug_info", &units->info },
		       { "debug_str", &units->str },
		       { "debug_str_offsets", &units->str_offsets },
		       { "debug_line", &units->line },
		       { "debug_line_str", &units->line_str } };
	Elf *elf = dwarf_getelf(units->dwarf);
	size_t names = 0;
	GElf_Shdr header;

	units->code_start = UINT64_MAX;
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (header.sh_flags & SHF_EXECINSTR && header.sh_addr)
			units->code_start = MIN(units->code_start, header.sh_addr);
		for (size_t i = 0; i < COUNT_OF(wanted); i++) {
			Elf_Data *data = strcmp(name + strspn(name, ".z"), wanted[i].name)
						 ? NULL
						 : elf_getdata(section, NULL);
			if (data && data->d_buf)
				*wanted[i].bytes = (struct bytes){ data->d_buf, data->d_size };
		}
	}
}

struct bytes section_contribution(struct bytes section, uint64_t offset)
{
	struct cursor cursor = { section };

	cursor_bytes(&cursor, offset);
	uint32_t length = cursor_u32(&cursor);
	return cursor_bytes(&cursor, MIN(length, cursor.rest.size));
}

/* Returns the start of the first range, or 0 if it has no code. */
static uint64_t ranges_add(const struct units *units, Dwarf_Die *entry, span_list *spans,
			   size_t number)
{
	Dwarf_Addr base, start, end, first = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		if (start >= units->code_start) {
			spans_add(spans, start, end, number);
			first = first ?: start;
		}
	}
	return first;
}

void units_read(struct object *object, Dwarf *dwarf, struct units *ret)
{
	Dwarf_Die entry;
	uint8_t type;

	*ret = (struct units){ object, dwarf };
	if (!dwarf)
		return;
	sections_find(ret);
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, NULL);) {
		if (!entry.addr || type == DW_UT_type)
			continue;

		uint64_t start = dwarf_dieoffset(&entry) - dwarf_cuoffset(&entry);
		ranges_add(ret, &entry, &ret->spans, ret->all.count);
		/* The entries of a split unit are in another file, where we do not search. */
		*VECTOR_ADD(&ret->all) =
			(struct unit){ entry, entry,
				       type == DW_UT_skeleton
					       ? (struct bytes){ 0 }
					       : section_contribution(ret->info, start) };
	}
	spans_sort(&ret->spans);
}

void units_cleanup(struct units *units)
{
	VECTOR_EACH(unit, &units->all) {
		free(unit->scopes.items);
		free(unit->spans.items);
	}
	free(units->all.items);
	free(units->spans.items);
	source_names_cleanup(&units->names);
}

static uint32_t scope_add(const struct units *units, struct unit *unit, Dwarf_Die *entry,
			  uint32_t outer)
{
	uint64_t start = ranges_add(units, entry, &unit->spans, unit->scopes.count);
	Dwarf_Attribute space;
	Dwarf_Addr entered;

	if (!dwarf_formaddr(dwarf_attr(entry, DW_AT_entry_pc, &space), &entered) &&
	    entered >= units->code_start)
		start = entered;
	*VECTOR_ADD(&unit->scopes) =
		(struct scope){ *entry, outer, dwarf_tag(entry) != DW_TAG_lexical_block, start != 0,
				start };
	return unit->scopes.count - 1;
}

/* Even a function without code may hold a class, whose methods have some. */
static void scopes_add(const struct units *units, struct unit *unit, Dwarf_Die *parent,
		       uint32_t outer, int depth)
{
	CHILD_EACH(child, parent) {
		int tag = dwarf_tag(child);
		uint32_t inner = outer;

		if (tag == DW_TAG_subprogram) {
			inner = scope_add(units, unit, child, NO_SPAN);
			if (!unit->scopes.items[inner].has_code)
				inner = NO_SPAN;
		} else if (outer != NO_SPAN &&
			   (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)) {
			inner = scope_add(units, unit, child, outer);
		}
		if (depth < MOST_NESTING && tag != DW_TAG_enumeration_type &&
		    dwarf_haschildren(child) > 0)
			scopes_add(units, unit, child, inner, depth + 1);
	}
}

struct unit *units_get(struct units *units, uint32_t number)
{
	struct unit *unit = &units->all.items[number];

	if (unit->is_indexed)
		return unit;
	unit->is_indexed = true;
	unit->holder = object_unit_contents(units->object, unit->entry);
	scopes_add(units, unit, &unit->holder, NO_SPAN, 0);
	spans_sort(&unit->spans);
	return unit;
}

uint32_t units_at(const struct units *units, uint64_t address)
{
	return spans_find(&units->spans, address).first;
}

uint32_t unit_scope_at(const struct unit *unit, uint64_t address)
{
	return spans_find(&unit->spans, address).last;
}

uint32_t unit_function_of(const struct unit *unit, uint32_t scope)
{
	while (scope != NO_SPAN && !unit->scopes.items[scope].is_function)
		scope = unit->scopes.items[scope].outer;
	return scope;
}

uint32_t unit_frame_of(const struct unit *unit, uint32_t scope)
{
	while (scope != NO_SPAN && unit->scopes.items[scope].outer != NO_SPAN)
		scope = unit->scopes.items[scope].outer;
	return scope;
}

char *unit_path(struct unit *unit, const char *file)
{
	const char *folder = entry_string(&unit->entry, DW_AT_comp_dir);

	/* libdw has put the folder before some names already. */
	if (!folder || *file == '/' || !strncmp(file, folder, strlen(folder)))
		return string_format("%s", file);
	return string_format("%s/%s", folder, file);
}
