#include "probe/arguments.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "probe/pattern.h"
#include "probe/site.h"
#include "probe/variables.h"

/*
 * A walk from a variable through its members. The variable may be in pieces, so its place is not
 * sought until we know which part is wanted: at the first pointer, or at the end.
 */
struct walk {
	const struct viewpoint *view;
	struct variable *root; /* NULL for the result */
	struct type type;
	uint64_t bit_offset; /* from the root, or from `place` */
	unsigned bit_size;   /* of a bit field; or 0 */
	bool has_place;
	struct value_place place;
};

static struct error *result_place(const struct viewpoint *view, uint64_t bit_offset,
				  uint64_t bit_size, struct value_place *ret)
{
	const struct abi *abi = view->program->abi;
	const struct function_symbol *symbol =
		program_function_at(view->program, view->point->address);
	Dwarf_Die *function = &point_function(view->point)->entry;
	struct type type = type_of(function);
	struct passing passing = abi_result(abi, &type);

	if ((symbol && symbol_clone_kind(symbol->symbol.name) == CLONE_REDUCED) ||
	    entry_number(function, DW_AT_calling_convention, 0) == DW_CC_nocall)
		return error_hint(
			error_new("the optimiser may have stopped this copy from returning it"),
			"with a type, as in $retval:s32, the register is fetched anyway");
	if (!type_is_scalar(&type) && !entry_is_c_family(function))
		passing.kind = PASSING_UNKNOWN;
	TRY(passing_place(view, passing, bit_offset, bit_size, ret));
	if (!strcmp(ret->fetch + 1, abi->registers[abi->results[0]]))
		memcpy(ret->fetch, "$retval", sizeof "$retval");
	return NULL;
}

static struct error *walk_settle(struct walk *walk)
{
	bool is_whole = walk->type.kind != TYPE_RECORD && walk->type.kind != TYPE_ARRAY;
	uint64_t bit_size = walk->bit_size ?: is_whole ? walk->type.size * 8 : 8;

	if (walk->has_place)
		value_place_advance(&walk->place, (int64_t)walk->bit_offset);
	else if (walk->root)
		TRY(variable_place(walk->view, walk->root, walk->bit_offset, bit_size,
				   &walk->place));
	else
		TRY(result_place(walk->view, walk->bit_offset, bit_size, &walk->place));
	walk->has_place = true;
	walk->bit_offset = 0;
	return NULL;
}

static struct error *walk_follow(struct walk *walk)
{
	TRY(walk_settle(walk));
	walk->type = type_inner(&walk->type);
	return value_place_follow(walk->view, &walk->place);
}

static struct error *walk_step(struct walk *walk, const struct probe_step *step)
{
	struct member member;

	if (walk->type.kind == TYPE_REFERENCE) {
		TRY(walk_follow(walk));
		/* perf has "->" after a reference, where C++ has ".". */
		if (walk->type.kind == TYPE_RECORD && step->kind == PROBE_STEP_ARROW)
			return walk_step(walk,
					 &(struct probe_step){ PROBE_STEP_DOT, step->member });
	}
	if (step->kind == PROBE_STEP_DOT) {
		if (walk->type.kind == TYPE_POINTER)
			return probe_mistake(error_new("a pointer needs '->%s', not '.%s'",
						       step->member, step->member));
	} else if (walk->type.kind == TYPE_POINTER) {
		TRY(walk_follow(walk));
	} else if (walk->type.kind == TYPE_ARRAY) {
		walk->type = type_inner(&walk->type);
	} else {
		return probe_mistake(
			step->member ? error_new("what comes before '->%s' is not a pointer",
						 step->member)
				     : error_new("only an array or a pointer takes an index"));
	}
	if (!step->member) {
		walk->bit_offset += (uint64_t)step->index * walk->type.size * 8;
		return walk->type.size ? NULL : error_new("the size of its elements is not known");
	}
	if (walk->type.kind != TYPE_RECORD)
		return probe_mistake(
			error_new("what comes before '%s' has no members", step->member));
	TRY(type_member(&walk->type, step->member, &member));
	walk->type = member.type;
	walk->bit_offset += member.bit_offset;
	walk->bit_size = member.bit_size;
	return NULL;
}

static struct error *fetch_finish(struct walk *walk, const struct probe_request *request,
				  const char *type, struct probe_argument *argument)
{
	TRY(value_place_load(walk->view, request->in_user, &walk->place));
	if (strlen(walk->place.fetch) + 1 + strlen(type) > LONGEST_FETCH)
		return error_new("the way to it is longer than the kernel takes");
	argument->fetch = string_format("%s:%s", walk->place.fetch, type);
	return NULL;
}

/* For a string or an array, which the kernel takes from memory. */
static struct error *sequence_fetch(struct walk *walk, const struct probe_request *request,
				    const char *type, struct probe_argument *argument)
{
	if (walk->type.kind == TYPE_POINTER)
		TRY(walk_follow(walk));
	else if (walk->type.kind != TYPE_ARRAY && walk->type.kind != TYPE_OTHER &&
		 !strchr(type, '['))
		return error_new("it is not a pointer or an array, so it is no string");
	TRY(walk_settle(walk));
	if (!walk->place.in_memory)
		return error_new("it is not in memory here");
	argument->style = probe_type_style(type);
	return fetch_finish(walk, request, type, argument);
}

static void constants_add(struct type *type, struct probe_argument *argument)
{
	unsigned unused = 64 - type->size * 8;

	CHILD_EACH(child, &type->entry) {
		/* As it will be fetched: signed, and of the enum's size. */
		int64_t value =
			(int64_t)(entry_number(child, DW_AT_const_value, 0) << unused) >> unused;
		if (dwarf_tag(child) == DW_TAG_enumerator && dwarf_diename(child))
			*VECTOR_ADD(&argument->constants) = (struct probe_constant){
				value, string_format("%s", dwarf_diename(child))
			};
	}
}

static struct error *scalar_check(struct type *type, const char *asked)
{
	if (asked && asked[1])
		return NULL;
	if (type->kind == TYPE_RECORD)
		return error_hint(error_new("it is a struct"), "name one of its members");
	if (type->kind == TYPE_ARRAY)
		return error_hint(error_new("it is an array"),
				  "give an index, or a type such as x8[4]");
	if (type->kind == TYPE_VOID)
		return error_new("it is void");
	if (!type->size || type->size > 8 || !powerof2(type->size))
		return error_new("it has %" PRIu64 " bytes, and the kernel fetches 1, 2, 4 or 8",
				 type->size);
	if (type->kind == TYPE_FLOAT && !asked)
		return error_hint(error_new("it is floating-point, which the kernel cannot show"),
				  "the type :x fetches its bits");
	return NULL;
}

/* The kernel cuts bits out of a word, but never extends their sign. */
static struct error *bits_fetch(struct walk *walk, const struct probe_request *request,
				struct probe_argument *argument)
{
	unsigned width = walk->bit_size ?: walk->type.size * 8, shift = walk->place.shift,
		 container = 8;

	while (container < 64 && container < shift + width)
		container *= 2;
	if (shift + width > container)
		return error_new("it is in several pieces here");
	if (!request->type && type_is_signed(&walk->type))
		return error_hint(error_new("it is a signed part of a word, and the kernel would "
					    "lose its sign"),
				  "the type :u fetches its bits");

	AUTO_FREE char *type = string_format("b%u@%u/%u", width, shift, container);
	if (argument->style == PROBE_SIGNED ||
	    (argument->style == PROBE_ENUM && width == container))
		argument->style = PROBE_UNSIGNED;
	return fetch_finish(walk, request, type, argument);
}

static struct error *scalar_fetch(struct walk *walk, const struct probe_request *request,
				  struct probe_argument *argument)
{
	static const struct {
		char letter;
		enum probe_style style;
	} forms[TYPE_OTHER + 1] = {
		[TYPE_SIGNED] = { 's', PROBE_SIGNED },	 [TYPE_UNSIGNED] = { 'u', PROBE_UNSIGNED },
		[TYPE_BOOLEAN] = { 'u', PROBE_BOOLEAN }, [TYPE_ENUM] = { 's', PROBE_ENUM },
		[TYPE_POINTER] = { 'x', PROBE_POINTER }, [TYPE_REFERENCE] = { 'x', PROBE_POINTER },
		[TYPE_OTHER] = { 'x', PROBE_HEX },
	};
	const char *asked = request->type;

	/* That a double's register cannot be fetched says more than that it is a double. */
	if (walk->type.kind == TYPE_FLOAT)
		TRY(walk_settle(walk));
	TRY(scalar_check(&walk->type, asked));
	TRY(walk_settle(walk));
	argument->style = asked ? probe_type_style(asked) : forms[walk->type.kind].style;
	if (argument->style == PROBE_ENUM)
		constants_add(&walk->type, argument);
	if (walk->place.base == BASE_NONE && !walk->place.in_memory && !walk->bit_size &&
	    walk->place.shift < 64) {
		walk->place.offset >>= walk->place.shift;
		walk->place.shift = 0;
	}
	if (walk->bit_size || walk->place.shift)
		return bits_fetch(walk, request, argument);

	AUTO_FREE char *sized = string_format(
		"%c%" PRIu64, asked ? *asked : forms[walk->type.kind].letter, walk->type.size * 8);
	return fetch_finish(walk, request, asked && asked[1] ? asked : sized, argument);
}

static struct error *walk_run(struct walk walk, const struct probe_request *request,
			      bool wants_text, struct probe_argument *argument)
{
	const char *asked = request->type;

	VECTOR_EACH(step, &request->steps)
		TRY(walk_step(&walk, step));
	if (walk.type.kind == TYPE_REFERENCE && type_inner(&walk.type).kind != TYPE_RECORD)
		TRY(walk_follow(&walk));
	if (asked && probe_type_is_sequence(asked))
		return sequence_fetch(&walk, request, asked, argument);
	if (!asked && type_is_text(&walk.type) && (wants_text || walk.type.kind == TYPE_ARRAY)) {
		struct walk attempt = walk;
		AUTO(error)
		struct error *error = sequence_fetch(&attempt, request, "string", argument);
		if (!error || walk.type.kind == TYPE_ARRAY)
			return TAKE(error);
	}
	return scalar_fetch(&walk, request, argument);
}

struct fetching {
	const struct viewpoint *view;
	variable_list locals;
	bool wants_text;
	struct probe_site *site;
};

static void variable_add(struct fetching *fetching, struct variable *variable,
			 const struct probe_request *request)
{
	struct probe_argument *argument =
		probe_argument_add(fetching->site, request->text ?: variable->name, request->field);

	argument->fault = walk_run((struct walk){ fetching->view, variable, variable->type },
				   request, fetching->wants_text, argument);
}

static struct error *dwarf_lack(const struct viewpoint *view)
{
	AUTO_FREE char *what = string_format("the variables of %s", view->point->name);

	return program_lacks_dwarf(view->program, what);
}

static void all_add(struct fetching *fetching, const struct probe_request *request)
{
	if (!fetching->view->point->unit)
		probe_argument_add(fetching->site, request->text, NULL)->fault =
			dwarf_lack(fetching->view);
	VECTOR_EACH(variable, &fetching->locals)
		if (variable->name &&
		    (variable->is_parameter || request->kind == PROBE_REQUEST_VARS))
			variable_add(fetching, variable, &(struct probe_request){ 0 });
}

static void named_add(struct fetching *fetching, const struct probe_request *request)
{
	const struct viewpoint *view = fetching->view;
	struct suggestion suggestion = { request->root };
	struct variable global;

	VECTOR_EACH(variable, &fetching->locals) {
		if (variable->name && !strcmp(variable->name, request->root)) {
			variable_add(fetching, variable, request);
			return;
		}
		suggestion_consider(&suggestion, variable->name ?: "");
	}
	if (variable_find_global(view, request->root, &global)) {
		variable_add(fetching, &global, request);
		return;
	}

	struct error *fault = view->point->unit
				      ? error_new("there is no variable '%s' at this place in %s",
						  request->root, view->point->name)
				      : dwarf_lack(view);
	if (view->point->unit)
		fault = suggestion.best ? error_hint(fault, "did you mean '%s'?", suggestion.best)
					: error_hint(fault, "probe -V lists the variables");
	probe_argument_add(fetching->site, request->text, request->field)->fault =
		probe_mistake(fault);
}

static void result_fetch(const struct fetching *fetching, const struct probe_request *request,
			 struct probe_argument *argument)
{
	const struct viewpoint *view = fetching->view;

	argument->fault =
		view->point->unit
			? walk_run((struct walk){ view, NULL,
						  type_of(&point_function(view->point)->entry) },
				   request, fetching->wants_text, argument)
			: probe_mistake(dwarf_lack(view));
}

/* The kernel knows $argN only in its own functions. */
static void raw_add(struct fetching *fetching, const struct probe_request *request)
{
	const struct viewpoint *view = fetching->view;
	char *end = request->root;
	unsigned long number = strncmp(end, "$arg", 4) ? 0 : strtoul(end + 4, &end, 10);

	if (view->program->in_kernel || !number || number > 64 || *end) {
		probe_argument_add_raw(fetching->site, request);
		return;
	}

	AUTO_FREE char *field = string_format("arg%lu", number);
	struct probe_argument *argument =
		probe_argument_add(fetching->site, request->text, request->field ?: field);
	struct call_layout layout =
		call_layout_begin(view->program->abi, &(struct type){ TYPE_VOID });
	struct walk walk = { view, .type = { TYPE_POINTER, .size = layout.abi->word },
			     .has_place = true };
	struct probe_request typed = { .type = request->type ?: (char[]){ "x" } };
	struct passing passing = { 0 };

	while (number--)
		passing = call_layout_next(&layout, &walk.type);
	if (!view->point->is_entry || view->is_return)
		argument->fault = error_new("it is known only at a function's first instruction");
	else
		argument->fault = passing_place(view, passing, 0, 8, &walk.place)
					  ?: walk_run(walk, &typed, false, argument);
}

static void request_add(struct fetching *fetching, const struct probe_request *request)
{
	if (request->kind == PROBE_REQUEST_VARIABLE) {
		named_add(fetching, request);
	} else if (request->kind == PROBE_REQUEST_PARAMS || request->kind == PROBE_REQUEST_VARS) {
		all_add(fetching, request);
	} else if (request->kind == PROBE_REQUEST_RAW ||
		   (!request->steps.count &&
		    (!fetching->view->point->unit || (request->type && request->type[1])))) {
		raw_add(fetching, request);
	} else {
		result_fetch(fetching, request,
			     probe_argument_add_request(fetching->site, request));
	}
}

static void call_result_add(const struct fetching *fetching)
{
	const struct point *point = fetching->view->point;

	if (point->unit && type_of(&point_function(point)->entry).kind == TYPE_VOID)
		return;

	struct probe_argument *result = probe_result_add(fetching->site);
	if (point->unit)
		result_fetch(fetching, &(struct probe_request){ 0 }, result);
	else
		result->fetch =
			string_format("$retval:x%u", fetching->view->program->abi->word * 8);
}

void arguments_add(const struct viewpoint *view, const struct probe_spec *spec, bool wants_calls,
		   struct probe_site *site)
{
	struct fetching fetching = { view, .wants_text = wants_calls, .site = site };

	variables_local(view, &fetching.locals);
	VECTOR_EACH(request, &spec->requests)
		request_add(&fetching, request);
	if (wants_calls && !spec->requests.count && view->point->unit && !view->is_return)
		all_add(&fetching, &(struct probe_request){ PROBE_REQUEST_PARAMS });
	if (wants_calls && site->is_entry)
		call_result_add(&fetching);
	variable_list_cleanup(&fetching.locals);
}
