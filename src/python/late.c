#include "python/late.h"

/* Two readings could agree by chance, where functions take turns. */
#define SETTLED_READINGS 32

static bool run_find(const struct reading *reading, const struct witness *witness, struct run *ret)
{
	*ret = (struct run){ 0 };
	while (reading_next_run(reading, ret))
		if (ret->anchor - witness->locals.start < witness->locals.bytes.size)
			return true;
	return false;
}

static bool witness_holds(const struct witness *witness, uint64_t value, bool trusts_stack)
{
	struct bytes locals = witness->locals.bytes;

	for (size_t i = 0; i < witness->count; i++)
		if (witness->live[i] == value)
			return true;
	return trusts_stack && memmem(locals.data, locals.size, &value, sizeof value);
}

/*
 * Or 0. Only live values are believed, since the stack keeps what earlier functions left on it. The
 * one that matters has already moved past the instruction's first unit.
 */
static uint64_t witness_instruction(const struct witness *witness, const struct code_object *code)
{
	uint64_t furthest = 0;

	for (size_t i = 0; i < witness->count; i++) {
		uint64_t instruction = witness->live[i] - PYTHON_UNIT_BYTES;
		if (instruction - code->bytecode < code->bytecode_size)
			furthest = MAX(furthest, instruction);
	}
	return furthest;
}

static bool reading_agrees(const struct reading *reading, const struct witness *witness,
			   bool trusts_stack, struct run *ret)
{
	if (!run_find(reading, witness, ret))
		return false;
	for (; ret->count; ret->frames++, ret->count--)
		if (witness_instruction(witness, ret->frames->code) &&
		    witness_holds(witness, ret->frames->address, trusts_stack))
			return true;
	return false;
}

/* The last that began before the sample, or NULL. */
static const struct reading *reading_before(const struct python_history *history, uint64_t time)
{
	const struct reading *reading = history->newest;

	while (reading && reading->began > time)
		reading = reading->older;
	return reading;
}

static bool nearest_find(const struct python_history *history, const struct witness *witness,
			 bool trusts_stack, struct run *ret)
{
	const struct reading *before = reading_before(history, witness->time);
	const struct reading *after = before ? before->newer : history->oldest;
	struct run earlier, later;

	while (before && !reading_agrees(before, witness, trusts_stack, &earlier))
		before = before->older;
	while (after && !reading_agrees(after, witness, trusts_stack, &later))
		after = after->newer;
	/* Between the two, the code was freed and its memory was used again. */
	if (before && after && earlier.frames->code != later.frames->code)
		return false;
	if (!before && !after)
		return false;

	bool is_earlier = before && (!after || reading_distance(before, witness->time) <
						       reading_distance(after, witness->time));
	*ret = is_earlier ? earlier : later;
	return true;
}

bool late_match(const struct python_history *history, const struct witness *witness,
		struct habit *habit, struct run *ret, uint64_t *ret_instruction)
{
	if (!nearest_find(history, witness, true, ret))
		return false;

	bool is_from_stack = !witness_holds(witness, ret->frames->address, false);
	habit->matches++;
	habit->from_stack += is_from_stack;
	if (is_from_stack && habit->from_stack < habit->matches / 4 &&
	    !nearest_find(history, witness, false, ret))
		return false;
	*ret_instruction = witness_instruction(witness, ret->frames->code);
	return true;
}

bool late_is_anchored(const struct python_history *history, const struct witness *witness)
{
	const struct reading *before = reading_before(history, witness->time);
	const struct reading *after = before ? before->newer : history->oldest;
	struct run run;

	return (before && run_find(before, witness, &run)) ||
	       (after && run_find(after, witness, &run));
}

/* Leaves in `run` the outer frames that `other` has too. */
static void run_intersect(struct run *run, struct run other)
{
	size_t shared = 0;

	while (shared < MIN(run->count, other.count) &&
	       !memcmp(&run->frames[run->count - 1 - shared],
		       &other.frames[other.count - 1 - shared], sizeof *run->frames))
		shared++;
	run->frames += run->count - shared;
	run->count = shared;
}

struct run late_settled(const struct python_history *history, const struct witness *witness)
{
	const struct reading *before = reading_before(history, witness->time);
	struct run settled, other;

	if (!before || !before->newer || !run_find(before->newer, witness, &settled))
		return (struct run){ 0 };
	for (int i = 1; i < SETTLED_READINGS; i++, before = before->older) {
		if (!before || !run_find(before, witness, &other))
			return (struct run){ 0 };
		run_intersect(&settled, other);
	}
	return settled;
}
