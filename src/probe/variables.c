#include "probe/variables.h"

#include "probe/lines.h"
#include "probe/parameters.h"
#include "probe/pattern.h"

static struct variable variable_make(Dwarf_Die *entry)
{
	/* Go lists results among the parameters. */
	return (struct variable){ dwarf_diename(entry), *entry, type_of(entry),
				  dwarf_tag(entry) == DW_TAG_formal_parameter &&
					  !entry_number(entry, DW_AT_variable_parameter, 0) };
}

static void children_add(Dwarf_Die *parent, int tag, variable_list *variables)
{
	CHILD_EACH(child, parent) {
		if (dwarf_tag(child) == tag) {
			*VECTOR_ADD(variables) = variable_make(child);
		} else if (dwarf_tag(child) == DW_TAG_GNU_formal_parameter_pack) {
			CHILD_EACH(packed, child)
				if (dwarf_tag(packed) == tag)
					*VECTOR_ADD(variables) = variable_make(packed);
		}
	}
}

/* A copy may reorder its children or leave some out, so the list comes from its origin. */
static void scope_variables_add(Dwarf_Die *scope, int tag, variable_list *variables)
{
	AUTO(variable_list) variable_list declared = { 0 };
	AUTO(variable_list) variable_list own = { 0 };
	Dwarf_Die origin = entry_origin(*scope);

	children_add(scope, tag, &own);
	if (origin.addr != scope->addr)
		children_add(&origin, tag, &declared);
	VECTOR_EACH(variable, &declared) {
		/* Such as __in_chrg, which only some forms of a constructor have. */
		bool exists = !entry_number(&variable->entry, DW_AT_artificial, 0) ||
			      variable == declared.items;
		VECTOR_EACH(copy, &own) {
			if (copy->entry.addr &&
			    entry_origin(copy->entry).addr == variable->entry.addr) {
				variable->entry = copy->entry;
				copy->entry.addr = NULL;
				exists = true;
				break;
			}
		}
		if (exists)
			*VECTOR_ADD(variables) = *variable;
	}
	VECTOR_EACH(copy, &own)
		if (copy->entry.addr)
			*VECTOR_ADD(variables) = *copy;
}

static struct variable *variables_find(const variable_list *variables, const char *name)
{
	VECTOR_EACH(variable, variables)
		if (variable->name && !strcmp(variable->name, name))
			return variable;
	return NULL;
}

void variables_local(const struct viewpoint *view, variable_list *variables)
{
	const struct point *point = view->point;
	AUTO(variable_list) variable_list locals = { 0 };

	if (!point->unit)
		return;
	scope_variables_add(&point_function(point)->entry, DW_TAG_formal_parameter, variables);
	if (point->is_entry)
		parameters_lay_out(view, variables);
	for (uint32_t at = point->scope;; at = point->unit->scopes.items[at].outer) {
		scope_variables_add(&point->unit->scopes.items[at].entry, DW_TAG_variable, &locals);
		if (at == point->function)
			break;
	}
	VECTOR_EACH(local, &locals) {
		if (!local->name || variables_find(&locals, local->name) != local ||
		    entry_number(&local->entry, DW_AT_artificial, 0))
			continue;

		struct variable *hidden = variables_find(variables, local->name);
		local->is_global = dwarf_hasattr(&local->entry, DW_AT_declaration);
		if (!hidden)
			*VECTOR_ADD(variables) = *local;
		else if (!point->is_start)
			*hidden = *local;
	}
}

static void globals_add(Dwarf_Die *parent, int depth, variable_list *variables)
{
	CHILD_EACH(child, parent) {
		if (dwarf_tag(child) == DW_TAG_namespace && depth < MOST_HOPS) {
			globals_add(child, depth + 1, variables);
		} else if (dwarf_tag(child) == DW_TAG_variable && dwarf_diename(child)) {
			struct variable *variable = VECTOR_ADD(variables);
			*variable = variable_make(child);
			variable->is_global = true;
		}
	}
}

static bool variable_is_defined(struct variable *variable)
{
	return !dwarf_hasattr(&variable->entry, DW_AT_declaration);
}

void variables_global(const struct viewpoint *view, variable_list *variables)
{
	AUTO(variable_list) variable_list globals = { 0 };

	if (view->point->unit)
		globals_add(&view->point->unit->holder, 0, &globals);
	for (int is_defined = 1; is_defined >= 0; is_defined--)
		VECTOR_EACH(global, &globals)
			if (variable_is_defined(global) == is_defined &&
			    !variables_find(variables, global->name))
				*VECTOR_ADD(variables) = *global;
}

/* The exact name is better than one in a namespace, and a definition than a declaration. */
static bool unit_find_global(struct units *units, struct unit *unit, struct pattern *pattern,
			     struct variable *ret)
{
	AUTO(variable_list) variable_list globals = { 0 };
	int best = 0;

	globals_add(&unit->holder, 0, &globals);
	VECTOR_EACH(global, &globals) {
		if (strcmp(global->name, pattern->key) != 0)
			continue;

		const char *name = source_name(&units->names, global->entry);
		int score = variable_is_defined(global);
		for (int is_loose = 0; is_loose < 2; is_loose++) {
			pattern->is_loose = is_loose;
			score += 2 * pattern_matches(pattern, name);
		}
		if (score > MAX(best, 1)) {
			best = score;
			*ret = *global;
		}
	}
	return best;
}

bool variable_find_global(const struct viewpoint *view, const char *name, struct variable *ret)
{
	AUTO(pattern) struct pattern pattern = pattern_make(name);
	AUTO(id_list) id_list others = { 0 };
	struct units *units = &view->program->units;
	struct symbol symbol;

	if (view->point->unit && unit_find_global(units, view->point->unit, &pattern, ret))
		return true;
	units_naming(units, pattern.key, &others);
	VECTOR_EACH(number, &others)
		if (unit_find_global(units, units_get(units, *number), &pattern, ret))
			return true;
	if (!program_symbol(view->program, name, &symbol) ||
	    program_function_at(view->program, symbol.start))
		return false;
	*ret = (struct variable){ symbol.name, .type = { TYPE_OTHER, .size = symbol.size },
				  .is_global = true };
	return true;
}

struct error *passing_place(const struct viewpoint *view, struct passing passing,
			    uint64_t bit_offset, uint64_t bit_size, struct value_place *ret)
{
	const struct abi *abi = view->program->abi;
	unsigned word_bits = abi->word * 8;

	if (passing.kind == PASSING_UNKNOWN)
		return error_new("the rules for passing it are not known");
	if (passing.kind == PASSING_STACK) {
		TRY(value_place_of_register(view, abi->stack_pointer, ret));
		ret->offset = (int64_t)passing.offset;
		ret->in_memory = true;
	} else if (passing.is_indirect) {
		TRY(value_place_of_register(view, passing.registers[0], ret));
	} else {
		uint64_t word = bit_offset / word_bits;
		bit_offset %= word_bits;
		TRY(value_place_of_register(view,
					    word < COUNT_OF(passing.registers)
						    ? passing.registers[word]
						    : FLOAT_REGISTER,
					    ret));
		if (bit_offset + bit_size > word_bits)
			return error_new("it is in several pieces here");
	}
	if (passing.is_indirect)
		TRY(value_place_follow(view, ret));
	value_place_advance(ret, (int64_t)bit_offset);
	return NULL;
}

/* By the name that the linker has for it. */
static bool global_place(const struct viewpoint *view, struct variable *variable,
			 struct value_place *ret, bool *ret_is_slot)
{
	bool has_entry = variable->entry.addr;
	const char *name = (has_entry ? entry_string(&variable->entry, DW_AT_linkage_name) : NULL)
				   ?: variable->name;
	struct symbol symbol = { 0 };

	if (has_entry && !entry_number(&variable->entry, DW_AT_external, 0))
		return false;
	*ret_is_slot = object_variable_slot(view->program->object, name, &symbol.start);
	if (!*ret_is_slot && ((has_entry && variable_is_defined(variable)) ||
			      !program_symbol(view->program, name, &symbol)))
		return false;
	*ret = (struct value_place){ BASE_FILE, .offset = (int64_t)symbol.start,
				     .in_memory = true };
	return true;
}

static struct error *constant_place(struct variable *variable, uint64_t bit_offset,
				    struct value_place *ret)
{
	Dwarf_Attribute constant;
	Dwarf_Word number;

	/* One that is negative has a signed form, which libdw extends. */
	if (dwarf_formudata(dwarf_attr_integrate(&variable->entry, DW_AT_const_value, &constant),
			    &number))
		return error_new("it is optimised out");
	*ret = (struct value_place){ BASE_NONE, .offset = (int64_t)number, .shift = bit_offset };
	return NULL;
}

static bool steps_are_static(const Dwarf_Op *steps)
{
	return steps->atom == DW_OP_addr || steps->atom == DW_OP_addrx ||
	       steps->atom == DW_OP_GNU_addr_index;
}

/* Whether a location that claims the whole function is still to be filled in. */
static bool location_is_premature(const struct point *point, struct variable *variable,
				  const Dwarf_Op *steps, size_t count)
{
	struct scope *function = point_function(point);
	bool in_frame = steps->atom == DW_OP_fbreg ||
			(steps->atom >= DW_OP_breg0 && steps->atom <= DW_OP_breg31);

	if (!variable->is_parameter && point->is_start)
		return steps[count - 1].atom != DW_OP_stack_value;
	if (step_is_in_callers_frame(point, steps))
		return false;
	return in_frame && function->outer == NO_SPAN && point->address >= function->start &&
	       point->address < prologue_end(point->unit, function);
}

struct error *variable_place(const struct viewpoint *view, struct variable *variable,
			     uint64_t bit_offset, uint64_t bit_size, struct value_place *ret)
{
	Dwarf_Attribute location;
	Dwarf_Op *steps;
	size_t count;
	bool is_slot;

	if (variable->is_global && global_place(view, variable, ret, &is_slot)) {
		if (is_slot)
			TRY(value_place_follow(view, ret));
		value_place_advance(ret, (int64_t)bit_offset);
		return NULL;
	}
	/* A static local has its location in the origin of a copy. */
	if (!variable->entry.addr ||
	    !dwarf_attr_integrate(&variable->entry, DW_AT_location, &location))
		return variable->entry.addr ? constant_place(variable, bit_offset, ret)
					    : error_new("it has no address");

	bool is_found = location_find(view->point, &location, &steps, &count);
	bool is_single = location_is_single(&location);
	if (is_found && (variable->is_global || (is_single && steps_are_static(steps))))
		return value_place_evaluate(view, &location, steps, count, bit_offset, bit_size,
					    ret);
	if (view->is_return)
		return error_hint(error_new("it is gone once the function has returned"),
				  "fetch it with a second probe, at the entry");
	if (variable->is_astray)
		return error_hint(
			error_new("the function is not called as the ABI says, so its place "
				  "at the entry is not known"),
			"probe a later line, which probe -L shows");
	if (!is_single && is_found) {
		/* clang's list may mask or convert what is plainly in its register. */
		struct error *error = value_place_evaluate(view, &location, steps, count,
							   bit_offset, bit_size, ret);
		if (!error || variable->passing.kind == PASSING_UNKNOWN)
			return error;
		error_free(error);
	}
	if (variable->passing.kind != PASSING_UNKNOWN && (is_found || !is_single))
		return passing_place(view, variable->passing, bit_offset, bit_size, ret);
	if (!is_found)
		return error_new("it is optimised out here");
	if (location_is_premature(view->point, variable, steps, count))
		return error_hint(error_new("it has not been stored yet"),
				  "probe a later line, which probe -L shows");
	return value_place_evaluate(view, &location, steps, count, bit_offset, bit_size, ret);
}
