#include "probe/value_place.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	STACK_ROOM = 4
};

static struct error *too_intricate(void)
{
	return error_new("it must be computed here, in a way that the kernel cannot do");
}

PRINTF_LIKE(2) static struct error *place_set(struct value_place *place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *fetch = string_vformat(format, arguments);
	va_end(arguments);
	*place = (struct value_place){ BASE_FETCH, .shift = place->shift };
	if (strlen(fetch) > LONGEST_FETCH)
		return error_new("the way to it is longer than the kernel takes");
	memcpy(place->fetch, fetch, strlen(fetch));
	return NULL;
}

struct error *value_place_of_register(const struct viewpoint *view, uint64_t number,
				      struct value_place *ret)
{
	const struct abi *abi = view->program->abi;

	*ret = (struct value_place){ 0 };
	if (number >= COUNT_OF(abi->registers) || !abi->registers[number])
		return error_new("it is in a floating-point or vector register, which the kernel "
				 "cannot fetch");
	return place_set(ret, "%%%s", abi->registers[number]);
}

void value_place_advance(struct value_place *place, int64_t bits)
{
	if (place->in_memory) {
		place->offset = (int64_t)((uint64_t)place->offset + bits / 8);
		place->shift = bits % 8;
	} else {
		place->shift += bits;
	}
}

static struct error *file_load(const struct viewpoint *view, struct value_place *place)
{
	uint64_t offset;

	if (view->program->in_kernel) {
		const char *anchor = program_kernel_anchor(view->program, place->offset, &offset);
		return anchor ? place_set(place, "@%s+%" PRIu64, anchor, offset)
			      : error_new("no symbol leads to it");
	}
	/* The kernel adds this to where the file would start, were it all mapped as the site is. */
	if (!object_offset(view->program->object, view->point->address, &offset))
		return error_new("its site is not in the file");
	return place_set(place, "@+%" PRId64,
			 (int64_t)(place->offset - view->point->address + offset));
}

struct error *value_place_load(const struct viewpoint *view, bool in_user,
			       struct value_place *place)
{
	if (!place->in_memory && place->base == BASE_NONE)
		return place_set(place, "\\%" PRId64, place->offset);
	if (!place->in_memory)
		return place->base == BASE_FETCH && !place->offset ? NULL : too_intricate();
	if (place->base == BASE_FILE)
		return file_load(view, place);
	if (place->base == BASE_NONE)
		return place_set(place, "@0x%" PRIx64, (uint64_t)place->offset);
	return place_set(place, "%c%s%" PRIu64 "(%s)", place->offset < 0 ? '-' : '+',
			 in_user ? "u" : "",
			 place->offset < 0 ? -(uint64_t)place->offset : (uint64_t)place->offset,
			 place->fetch);
}

struct error *value_place_follow(const struct viewpoint *view, struct value_place *place)
{
	if (place->shift)
		return too_intricate();
	if (place->in_memory && view->program->abi->word != 8)
		return error_new("it is behind a 32-bit pointer in memory, which a 64-bit kernel "
				 "cannot follow");
	if (place->in_memory)
		TRY(value_place_load(view, false, place));
	place->in_memory = true;
	return NULL;
}

/*
 * Several statements can share an address, and then a list tells them apart by ranges of no length.
 * At the start of a function, the first of those has what it was called with.
 */
bool location_find(const struct point *point, Dwarf_Attribute *attribute, Dwarf_Op **ret,
		   size_t *ret_count)
{
	Dwarf_Addr base, start, end;
	Dwarf_Op *steps;
	size_t count;

	*ret_count = 0;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(attribute, at, &base, &start, &end, &steps, &count)) > 0;) {
		bool covers = start <= point->address && point->address < end;
		if (covers || start == point->address) {
			*ret = steps;
			*ret_count = count;
			if (covers || point->is_start)
				break;
		}
	}
	return *ret_count;
}

bool location_is_single(Dwarf_Attribute *location)
{
	Dwarf_Block block;

	return !dwarf_formblock(location, &block);
}

/* Then whatever is above it was put there by the caller. */
static bool frame_base_is_callers(Dwarf_Die *function)
{
	Dwarf_Attribute base;
	Dwarf_Op *steps;
	size_t count;

	return dwarf_attr(function, DW_AT_frame_base, &base) &&
	       !dwarf_getlocation(&base, &steps, &count) && count == 1 &&
	       steps->atom == DW_OP_call_frame_cfa;
}

bool step_is_in_callers_frame(const struct point *point, const Dwarf_Op *step)
{
	return step->atom == DW_OP_fbreg && (int64_t)step->number >= 0 &&
	       frame_base_is_callers(&point_function(point)->entry);
}

/* Each item on its stack is a value: none is `in_memory`. */
struct evaluation {
	const struct viewpoint *view;
	Dwarf_Attribute *attribute;
	struct value_place stack[STACK_ROOM];
	size_t depth;
	bool is_value;	/* the result is not an address */
	bool is_nested; /* in a frame base or an entry value, which cannot hold another */
};

static struct error *steps_run(struct evaluation *run, Dwarf_Op *steps, size_t count);

static struct error *push(struct evaluation *run, struct value_place place, uint64_t more)
{
	if (run->depth == STACK_ROOM)
		return too_intricate();
	place.offset = (int64_t)(place.offset + more);
	run->stack[run->depth++] = place;
	return NULL;
}

static struct error *push_register(struct evaluation *run, uint64_t number, uint64_t offset)
{
	struct value_place place;

	TRY(value_place_of_register(run->view, number, &place));
	return push(run, place, offset);
}

static struct error *push_nested(struct evaluation *run, Dwarf_Attribute *attribute,
				 uint64_t offset)
{
	struct evaluation inner = { run->view, attribute, .is_nested = true };
	Dwarf_Op *steps;
	size_t count;

	if (run->is_nested || !location_find(run->view->point, attribute, &steps, &count))
		return too_intricate();
	TRY(steps_run(&inner, steps, count));
	return push(run, inner.stack[inner.depth - 1], offset);
}

static struct scope *frame_of(const struct point *point)
{
	return &point->unit->scopes.items[unit_frame_of(point->unit, point->function)];
}

static struct error *push_frame_address(struct evaluation *run)
{
	const struct viewpoint *view = run->view;
	unsigned number = view->program->abi->stack_pointer;
	int64_t offset = view->program->abi->return_address_size;

	if (!view->point->is_entry &&
	    !program_frame_address(view->program, view->point->address, &number, &offset))
		return error_new("it is in the frame, and nothing says where that is");
	return push_register(run, number, offset);
}

static struct error *push_operand(struct evaluation *run, Dwarf_Op *step)
{
	const struct point *point = run->view->point;
	Dwarf_Attribute operand;
	Dwarf_Addr address;
	Dwarf_Block block;
	uint64_t number = 0;

	if (dwarf_getlocation_attr(run->attribute, step, &operand))
		return too_intricate();
	if (step->atom == DW_OP_entry_value || step->atom == DW_OP_GNU_entry_value)
		return point->address == frame_of(point)->start
			       ? push_nested(run, &operand, 0)
			       : error_new("it is no longer kept anywhere here");
	if (step->atom != DW_OP_implicit_value)
		return dwarf_formaddr(&operand, &address)
			       ? too_intricate()
			       : push(run, (struct value_place){ BASE_FILE }, address);
	if (dwarf_formblock(&operand, &block) || block.length > sizeof number)
		return too_intricate();
	memcpy(&number, block.data, block.length);
	run->is_value = true;
	return push(run, (struct value_place){ BASE_NONE }, number);
}

static struct error *arithmetic_run(struct evaluation *run, const Dwarf_Op *step)
{
	if (!run->depth)
		return too_intricate();

	struct value_place top = run->stack[--run->depth];
	if (step->atom == DW_OP_plus_uconst)
		return push(run, top, step->number);
	if (step->atom == DW_OP_deref) {
		top.in_memory = true;
		TRY(value_place_follow(run->view, &top));
		top.in_memory = false;
		return push(run, top, 0);
	}
	if (!run->depth || top.base != BASE_NONE)
		return too_intricate();
	run->depth--;
	return push(run, run->stack[run->depth],
		    step->atom == DW_OP_plus ? (uint64_t)top.offset : -(uint64_t)top.offset);
}

static struct error *step_run(struct evaluation *run, Dwarf_Op *step)
{
	Dwarf_Attribute base;

	switch (step->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(run, (struct value_place){ BASE_NONE }, step->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(run, (struct value_place){ BASE_NONE }, step->number);
	case DW_OP_addr:
		return push(run, (struct value_place){ BASE_FILE }, step->number);
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		run->is_value = true;
		return push_register(run,
				     step->atom == DW_OP_regx ? step->number
							      : step->atom - (uint64_t)DW_OP_reg0,
				     0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(run, step->atom - DW_OP_breg0, step->number);
	case DW_OP_bregx:
		return push_register(run, step->number, step->number2);
	case DW_OP_fbreg:
		return dwarf_attr(&frame_of(run->view->point)->entry, DW_AT_frame_base, &base)
			       ? push_nested(run, &base, step->number)
			       : too_intricate();
	case DW_OP_call_frame_cfa:
		return push_frame_address(run);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
	case DW_OP_implicit_value:
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_operand(run, step);
	case DW_OP_plus_uconst:
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_deref:
		return arithmetic_run(run, step);
	case DW_OP_stack_value:
		run->is_value = true;
		return NULL;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return error_new(
			"it is local to a thread, and the kernel cannot find such a variable");
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
	case DW_OP_GNU_parameter_ref:
		return error_new("it is optimised out here");
	default:
		return too_intricate();
	}
}

static struct error *steps_run(struct evaluation *run, Dwarf_Op *steps, size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(step_run(run, &steps[i]));
	return run->depth ? NULL : error_new("it is optimised out here");
}

struct error *value_place_evaluate(const struct viewpoint *view, Dwarf_Attribute *attribute,
				   Dwarf_Op *steps, size_t count, uint64_t bit_offset,
				   uint64_t bit_size, struct value_place *ret)
{
	struct evaluation run = { view, attribute };
	size_t first = 0, end = 0;

	for (; end < count; end++) {
		const Dwarf_Op *step = &steps[end];
		if (step->atom != DW_OP_piece && step->atom != DW_OP_bit_piece)
			continue;

		uint64_t size = step->number * (step->atom == DW_OP_piece ? 8 : 1);
		if (bit_offset < size && bit_offset + bit_size > size)
			return error_new("it is in several pieces here");
		if (bit_offset < size) {
			bit_offset += step->atom == DW_OP_piece ? 0 : step->number2;
			break;
		}
		bit_offset -= size;
		first = end + 1;
	}
	TRY(steps_run(&run, steps + first, end - first));
	*ret = run.stack[run.depth - 1];
	ret->in_memory = !run.is_value;
	value_place_advance(ret, (int64_t)bit_offset);
	return NULL;
}
