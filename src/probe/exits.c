#include "probe/exits.h"

#include <inttypes.h>

#include "binary/instructions.h"
#include "probe/locate.h"

#ifdef __aarch64__
#define RESULT_REGISTER "%x0"
#else
#define RESULT_REGISTER "%ax"
#endif

/* A function, and the parts that its compiler moved out of the way. */
struct survey {
	struct object *object;
	VECTOR(const struct symbol *) parts;
	struct probe_exits *exits;
	bool has_calls;
};

void exit_finder_cleanup(struct exit_finder *finder)
{
	object_cleanup(&finder->object);
	free(finder->path);
	*finder = (struct exit_finder){ 0 };
}

void probe_exits_cleanup(struct probe_exits *exits)
{
	free(exits->offsets.items);
	error_free(exits->fault);
	*exits = (struct probe_exits){ 0 };
}

static bool file_has_exceptions(struct object *object)
{
	static const char *const signs[] = { "_Unwind_Resume@plt", "__cxa_begin_catch@plt",
					     "__cxa_throw@plt", "__cxa_throw",
					     "rust_eh_personality" };

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (symbols_named(object_symbols(object), signs[i]))
			return true;
	return false;
}

static struct error *finder_turn_to(struct exit_finder *finder, const char *path)
{
	if (finder->path && !strcmp(finder->path, path))
		return NULL;
	exit_finder_cleanup(finder);
	TRY(binary_open(path, &finder->object));
	finder->path = string_format("%s", path);
	finder->has_exceptions = file_has_exceptions(finder->object);
	return NULL;
}

/* A jump through a register may be a switch, or it may be a tail call. */
static void jump_follow(struct survey *survey, const struct instruction *jump)
{
	const struct symbol *target =
		jump->reference == REFERS_DIRECTLY
			? symbols_find(object_symbols(survey->object), jump->target)
			: NULL;

	VECTOR_EACH(part, &survey->parts)
		if (*part == target)
			return;
	if (target && strstr(target->name, ".cold"))
		*VECTOR_ADD(&survey->parts) = target;
	else
		survey->exits->may_jump_away = true;
}

/* A probe in the middle of an instruction would change it, so the code must be understood whole. */
static struct error *part_survey(struct survey *survey, const struct symbol *part)
{
	AUTO(instructions) struct instructions code = { 0 };

	TRY(instructions_read(survey->object, part->start, part->size, SYNTAX_ATT, &code));
	VECTOR_EACH(instruction, &code.all) {
		uint64_t offset;
		if (instruction->is_unknown)
			return error_new("the instruction at %#" PRIx64 " is unknown",
					 instruction->address);
		survey->has_calls |= instruction->flow == FLOW_CALL;
		if (instruction->flow == FLOW_JUMP)
			jump_follow(survey, instruction);
		if (instruction->flow == FLOW_RETURN &&
		    object_offset(survey->object, instruction->address, &offset))
			*VECTOR_ADD(&survey->exits->offsets) = offset;
	}
	return NULL;
}

static void function_survey(struct object *object, const struct symbol *function,
			    struct probe_exits *exits)
{
	struct survey survey = { object, .exits = exits };

	*VECTOR_ADD(&survey.parts) = function;
	for (size_t i = 0; i < survey.parts.count && !exits->fault; i++)
		exits->fault = part_survey(&survey, survey.parts.items[i]);
	free(survey.parts.items);

	exits->may_unwind = exits->fault || survey.has_calls || exits->may_jump_away;
	if (exits->fault || !exits->may_unwind)
		exits->offsets.count = 0;
	if (exits->may_unwind && !exits->offsets.count)
		exits->fault = error_prefix(
			exits->fault ?: error_new("it has no return instruction of its own"),
			"an exception could not pass a return probe");
}

struct error *probe_exits_find(struct exit_finder *finder, const struct probe_site *site,
			       struct probe_exits *ret)
{
	uint64_t address;

	*ret = (struct probe_exits){ 0 };
	if (!site->path)
		return NULL;

	TRY(finder_turn_to(finder, site->path));

	const struct symbol *function =
		object_address(finder->object, site->offset, &address)
			? symbols_find(object_symbols(finder->object), address)
			: NULL;
	if (function && (finder->has_exceptions || !strncmp(function->name, "_Z", 2)))
		function_survey(finder->object, function, ret);
	return NULL;
}

char *probe_exit_definition(const struct probe_site *site, uint64_t offset, const char *group,
			    const char *name)
{
	static const char variable[] = "$retval"; /* which only a return probe has */
	struct probe_argument result = site->result;
	const char *found = result.fetch ? strstr(result.fetch, variable) : NULL;
	AUTO_FREE char *fetch =
		found ? string_format("%.*s%s%s", (int)(found - result.fetch), result.fetch,
				      RESULT_REGISTER, found + strlen(variable))
		      : NULL;
	const struct probe_site exit = { .path = site->path,
					 .offset = offset,
					 .arguments = { &result, 1 } };

	result.fetch = fetch ?: result.fetch;
	return probe_definition(&exit, group, name);
}
