/* Which units may have a thing, by a search of their bytes. */
#include "probe/units.h"

#include <string.h>

enum {
	FEW_NEEDLES = 4
};

/* Offsets into a section, to be looked for among the bytes of another. */
struct needles {
	bool has_low_half[UINT16_MAX + 1];
	struct map offsets;
};

static void needles_cleanup(struct needles *needles)
{
	map_cleanup(&needles->offsets);
}

static void needles_add(struct needles *needles, uint32_t offset)
{
	needles->has_low_half[(uint16_t)offset] = true;
	map_number(&needles->offsets, offset);
}

/* memchr() outruns any loop of ours, and large bytes are the rare ones in DWARF. */
static bool word_is_in(uint32_t word, struct bytes bytes)
{
	uint8_t parts[sizeof word];
	size_t rarest = 0;

	memcpy(parts, &word, sizeof word);
	for (size_t i = 1; i < sizeof word; i++)
		rarest = parts[i] > parts[rarest] ? i : rarest;
	for (size_t at = 0; at + sizeof word <= bytes.size; at++) {
		const uint8_t *found = memchr(bytes.data + at + rarest, parts[rarest],
					      bytes.size - sizeof word - at + 1);
		if (!found)
			break;
		at = found - rarest - bytes.data;
		if (!memcmp(bytes.data + at, parts, sizeof word))
			return true;
	}
	return false;
}

static bool needles_are_in(const struct needles *needles, struct bytes bytes)
{
	uint32_t word;

	if (needles->offsets.count <= FEW_NEEDLES) {
		MAP_EACH(needle, &needles->offsets)
			if (word_is_in(needle->key, bytes))
				return true;
		return false;
	}
	for (size_t i = 0; i + sizeof word <= bytes.size; i++) {
		memcpy(&word, bytes.data + i, sizeof word);
		if (needles->has_low_half[(uint16_t)word] && map_get(&needles->offsets, word))
			return true;
	}
	return false;
}

/* The next place where a name ends, or goes on with a template's arguments; or SIZE_MAX. */
static size_t name_find(struct bytes bytes, size_t from, const char *name)
{
	size_t length = strlen(name);

	while (from + length < bytes.size) {
		const uint8_t *at = memmem(bytes.data + from, bytes.size - from - 1, name, length);
		if (!at)
			break;
		if (!at[length] || at[length] == '<')
			return at - bytes.data;
		from = at - bytes.data + 1;
	}
	return SIZE_MAX;
}

static struct bytes unit_contribution(struct unit *unit, unsigned attribute, struct bytes section,
				      uint64_t header_size)
{
	uint64_t offset = entry_number(&unit->entry, attribute, UINT64_MAX);
	uint8_t offset_size = 4;

	if (offset == UINT64_MAX)
		return (struct bytes){ 0 };
	dwarf_cu_info(unit->entry.cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size);
	return section_contribution(section, offset - header_size * offset_size / 4);
}

static void unit_add(const struct units *units, const struct unit *unit, id_list *found)
{
	if (!id_list_has(found, unit - units->all.items))
		*VECTOR_ADD(found) = unit - units->all.items;
}

void units_naming(const struct units *units, const char *name, id_list *found)
{
	AUTO(needles) struct needles needles = { 0 };
	/* dwz moves names, and the entries that have them, to another file. */
	bool is_elsewhere = units->dwarf && dwarf_getalt(units->dwarf);

	for (size_t at = 0; (at = name_find(units->str, at, name)) != SIZE_MAX; at++)
		needles_add(&needles, at);
	VECTOR_EACH(unit, &units->all) {
		struct bytes table =
			unit_contribution(unit, DW_AT_str_offsets_base, units->str_offsets, 8);
		if (!*name || is_elsewhere || !unit->bytes.size ||
		    needles_are_in(&needles, table.size ? table : unit->bytes) ||
		    name_find(unit->bytes, 0, name) != SIZE_MAX)
			unit_add(units, unit, found);
	}
}

void units_with_file(const struct units *units, const char *file, id_list *found)
{
	AUTO(needles) struct needles needles = { 0 };
	const char *name = basename(file);

	/* The linker may have made its path the tail of another. */
	for (size_t at = 0; (at = name_find(units->line_str, at, name)) != SIZE_MAX; at++)
		for (size_t start = at + 1; start-- && units->line_str.data[start];)
			needles_add(&needles, start);
	VECTOR_EACH(unit, &units->all) {
		struct bytes table = unit_contribution(unit, DW_AT_stmt_list, units->line, 0);
		if (needles_are_in(&needles, table) || name_find(table, 0, name) != SIZE_MAX)
			unit_add(units, unit, found);
	}
}

void units_referring(const struct units *units, const id_list *entry_offsets, id_list *found)
{
	AUTO(needles) struct needles needles = { 0 };

	VECTOR_EACH(offset, entry_offsets)
		needles_add(&needles, *offset);
	VECTOR_EACH(unit, &units->all)
		if (needles_are_in(&needles, unit->bytes))
			unit_add(units, unit, found);
}
