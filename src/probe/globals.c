#include "probe/globals.h"

#include <inttypes.h>

#include "binary/linkage.h"
#include "probe/types.h"

struct globals {
	struct object *object;
	Dwarf *dwarf;	/* NULL once every unit has been read */
	Dwarf_CU *unit; /* the last that was */
	struct map by_address;
};

struct globals *globals_new(struct object *object)
{
	struct globals *globals = NEW(struct globals);

	globals->object = object;
	globals->dwarf = object_dwarf_with_locations(object);
	return globals;
}

void globals_free(struct globals *globals)
{
	map_free_values(&globals->by_address);
	free(globals);
}

/* 0 unless the whole of it stays at one address. */
static uint64_t variable_address(Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Block block;
	Dwarf_Addr address;
	Dwarf_Op *steps;
	size_t count;

	if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block) ||
	    dwarf_getlocation(&location, &steps, &count) || count != 1)
		return 0;
	if (steps->atom == DW_OP_addr)
		return steps->number;
	if ((steps->atom != DW_OP_addrx && steps->atom != DW_OP_GNU_addr_index) ||
	    dwarf_getlocation_attr(&location, steps, &indexed) ||
	    dwarf_formaddr(&indexed, &address))
		return 0;
	return address;
}

static void variables_add(struct globals *globals, Dwarf_Die *parent, int depth)
{
	CHILD_EACH(child, parent) {
		uint64_t address =
			dwarf_tag(child) == DW_TAG_variable ? variable_address(child) : 0;

		if (address && !map_get(&globals->by_address, address)) {
			Dwarf_Die *kept = NEW(Dwarf_Die);
			*kept = *child;
			map_put(&globals->by_address, address, kept);
		}
		if (depth < MOST_NESTING && dwarf_haschildren(child) > 0)
			variables_add(globals, child, depth + 1);
	}
}

static Dwarf_Die *variable_at(struct globals *globals, uint64_t address)
{
	while (globals->dwarf && !map_get(&globals->by_address, address)) {
		Dwarf_Die entry;

		if (dwarf_get_units(globals->dwarf, globals->unit, &globals->unit, NULL, NULL,
				    &entry, NULL)) {
			globals->dwarf = NULL;
		} else if (entry.addr) {
			entry = object_unit_contents(globals->object, entry);
			variables_add(globals, &entry, 0);
		}
	}
	return map_get(&globals->by_address, address);
}

static bool member_holds(const struct member *member, uint64_t offset)
{
	uint64_t bits = member->bit_size ?: member->type.size * 8;

	return bits && member->bit_offset < offset * 8 + 8 &&
	       offset * 8 < member->bit_offset + bits;
}

/* An empty base or marker has a size of 1, and lies over whatever follows it. */
static bool type_is_empty(struct type *type, int depth)
{
	struct member member;

	if (type->kind != TYPE_RECORD || type->size > 1 || depth > MOST_HOPS)
		return false;
	CHILD_EACH(child, &type->entry)
		if (member_read(child, &member))
			return dwarf_tag(child) == DW_TAG_inheritance &&
			       type_is_empty(&member.type, depth + 1);
	return true;
}

/* Each of these two steps into a part, and returns false if there is none to step into. */
static bool member_enter(struct type *type, uint64_t *offset, struct buffer *path)
{
	AUTO(buffer) struct buffer names = { 0 };
	struct member member, found = { 0 };
	unsigned count = 0;

	CHILD_EACH(child, &type->entry) {
		if (!member_read(child, &member) || !member_holds(&member, *offset) ||
		    type_is_empty(&member.type, 0))
			continue;
		if (count++ && !(member.bit_size && found.bit_size))
			return false;
		found = member;
		if (dwarf_diename(child))
			buffer_printf(&names, "%s%s", names.size ? "," : "", dwarf_diename(child));
	}
	if (!count)
		return false;
	if (names.size)
		buffer_printf(path, count > 1 ? ".{%.*s}" : ".%.*s", (int)names.size, names.data);
	*type = found.type;
	*offset = found.bit_size ? 0 : *offset - found.bit_offset / 8;
	return true;
}

static bool element_enter(struct type *type, uint64_t *offset, struct buffer *path)
{
	struct type element = type_inner(type);

	if (!element.size)
		return false;
	buffer_printf(path, "[%" PRIu64 "]", *offset / element.size);
	*offset %= element.size;
	*type = element;
	return true;
}

uint64_t globals_path_add(struct globals *globals, const struct symbol *variable, uint64_t offset,
			  struct buffer *path, bool *ret_scalar)
{
	Dwarf_Die *entry = variable_at(globals, variable->start);
	struct type type = entry ? type_of(entry) : (struct type){ TYPE_VOID };

	for (int depth = 0; depth < MOST_HOPS; depth++)
		if (!(type.kind == TYPE_RECORD && member_enter(&type, &offset, path)) &&
		    !(type.kind == TYPE_ARRAY && element_enter(&type, &offset, path)))
			break;
	*ret_scalar = type_is_scalar(&type) && offset < type.size;
	return offset;
}
