#include "probe/parameters.h"

#include "probe/lines.h"
#include "probe/pattern.h"
#include "probe/prologue.h"

static bool passing_denies(const struct passing *passing, int number)
{
	return passing->kind == PASSING_STACK ||
	       (passing->kind == PASSING_REGISTERS && passing->registers[0] != FLOAT_REGISTER &&
		passing->registers[0] != number);
}

/* Only a local function can have lost a parameter to the optimiser. */
static bool parameter_contradicts(const struct point *point, struct variable *parameter,
				  bool is_local)
{
	Dwarf_Attribute location;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(&parameter->entry, DW_AT_location, &location))
		return is_local;
	if (!location_find(point, &location, &steps, &count))
		return false;
	if (steps->atom < DW_OP_reg0 || (steps->atom > DW_OP_breg31 && steps->atom != DW_OP_fbreg &&
					 steps->atom != DW_OP_regx && steps->atom != DW_OP_piece))
		return is_local; /* a constant, which need not be passed */
	if (step_is_in_callers_frame(point, steps))
		return parameter->passing.kind == PASSING_REGISTERS;
	return !location_is_single(&location) && steps->atom <= DW_OP_reg31 &&
	       passing_denies(&parameter->passing, steps->atom - DW_OP_reg0);
}

/* Where a parameter is for the whole of the function's body, if it has one such place. */
static bool parameter_home(const struct viewpoint *body, struct variable *parameter,
			   struct value_place *ret)
{
	Dwarf_Attribute location;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(&parameter->entry, DW_AT_location, &location) ||
	    !location_is_single(&location) ||
	    !location_find(body->point, &location, &steps, &count))
		return false;

	AUTO(error)
	struct error *error = value_place_evaluate(body, &location, steps, count, 0, 8, ret);
	return !error && ret->base == BASE_FETCH;
}

/*
 * gcc does not record regparm or ms_abi, and clang may hide a parameter. Either shows in the
 * prologue, which then fills a parameter's home from a register that the ABI does not give it.
 */
static bool prologue_agrees(const struct viewpoint *view, variable_list *parameters)
{
	AUTO(prologue) struct prologue prologue = { 0 };
	struct point start = *view->point;
	const struct viewpoint body = { view->program, &start };
	bool agrees = true, is_followed = false;
	struct value_place home;

	start.address = prologue_end(start.unit, point_function(&start));
	start.is_start = start.is_entry = start.address == view->point->address;
	VECTOR_EACH(parameter, parameters) {
		if (!parameter_home(&body, parameter, &home))
			continue;
		if (!is_followed &&
		    !prologue_follow(view->program, view->point->address, start.address, &prologue))
			return true;
		is_followed = true;

		struct cell cell = prologue_cell(&prologue, &home);
		agrees &= cell.origin == NO_REGISTER || parameter->passing.is_indirect ||
			  !passing_denies(&parameter->passing, cell.origin);
		parameter->is_astray =
			cell.in_memory || cell.base == NO_REGISTER || cell.origin != cell.base;
	}
	VECTOR_EACH(parameter, parameters)
		parameter->is_astray &= !agrees;
	return agrees;
}

/* At -O0, clang says nothing of an object that is passed by address and never used. */
static bool parameters_are_whole(const struct function_symbol *symbol, variable_list *parameters)
{
	size_t expected = symbol ? symbol_parameter_count(symbol->symbol.name) : SIZE_MAX,
	       count = 0;

	VECTOR_EACH(parameter, parameters)
		count += !entry_number(&parameter->entry, DW_AT_artificial, 0);
	return expected == SIZE_MAX || count == expected;
}

void parameters_lay_out(const struct viewpoint *view, variable_list *parameters)
{
	const struct function_symbol *symbol =
		program_function_at(view->program, view->point->address);
	Dwarf_Die *function = &point_function(view->point)->entry;
	struct type result = type_of(function);
	bool is_rust = dwarf_srclang(&view->point->unit->holder) == DW_LANG_Rust, is_trusted = true;

	if (!(is_rust || entry_is_c_family(function)) ||
	    !parameters_are_whole(symbol, parameters) ||
	    entry_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal ||
	    (symbol && symbol_clone_kind(symbol->symbol.name) != CLONE_NONE))
		return;

	struct call_layout layout = call_layout_begin(view->program->abi, &result);
	VECTOR_EACH(parameter, parameters) {
		/* Rust passes scalars as C does, and has rules of its own for the rest. */
		layout.is_lost |=
			is_rust && (!type_is_scalar(&result) || !type_is_scalar(&parameter->type));
		parameter->passing = call_layout_next(&layout, &parameter->type);
		is_trusted &=
			!parameter_contradicts(view->point, parameter, !symbol || symbol->is_local);
	}
	is_trusted &= prologue_agrees(view, parameters);
	VECTOR_EACH(parameter, parameters)
		if (!is_trusted)
			parameter->passing.kind = PASSING_UNKNOWN;
}
