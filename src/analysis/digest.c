#include "analysis/digest.h"

#include <string.h>

#define KIND(kind) (1u << (kind))
#define USER_KINDS (KIND(FRAME_NATIVE) | KIND(FRAME_JIT) | KIND(FRAME_PYTHON) | KIND(FRAME_CUT))

/* Which kinds of frame a list of functions shows, and which as their callers. */
struct lens {
	const struct timeline *timeline;
	const uint64_t *weights; /* by stack */
	unsigned leaves, callers;
};

/* Some of a function's own time, and how far up its stack the search for callers has come. */
struct climber {
	uint32_t stack;
	uint64_t weight;
};

typedef VECTOR(struct climber) climbers;

/* The stack up to its innermost frame of those kinds. */
static uint32_t stack_narrow(const struct timeline *timeline, uint32_t stack, unsigned kinds)
{
	const struct timeline_stack *stacks = timeline->stacks.items;

	while (stack && !(KIND(timeline->frames.items[stacks[stack].frame].kind) & kinds))
		stack = stacks[stack].parent;
	return stack;
}

static bool frame_starts_threads(const struct timeline_frame *frame)
{
	return !strncmp(frame->name, "__libc_start_", strlen("__libc_start_")) ||
	       !strcmp(frame->name, "start_thread");
}

/* A function that calls itself is not its own caller, and what calls main() is not worth naming. */
static uint32_t stack_caller(const struct lens *lens, uint32_t stack)
{
	const struct timeline_stack *stacks = lens->timeline->stacks.items;
	uint32_t callee = stacks[stack].frame;

	do
		stack = stack_narrow(lens->timeline, stacks[stack].parent, lens->callers);
	while (stack && stacks[stack].frame == callee);
	return frame_starts_threads(&lens->timeline->frames.items[stacks[stack].frame]) ? 0 : stack;
}

static size_t heaviest(const uint64_t *weights, size_t count)
{
	size_t best = 0;

	for (size_t i = 1; i < count; i++)
		best = weights[i] > weights[best] ? i : best;
	return best;
}

/* Moves those that share the heaviest caller from one list to the other, a frame further up. */
static uint64_t climbers_advance(const struct lens *lens, climbers *from, climbers *to)
{
	const struct timeline *timeline = lens->timeline;
	const struct timeline_stack *stacks = timeline->stacks.items;
	AUTO_FREE uint64_t *by_frame = memory_new(timeline->frames.count, sizeof *by_frame);
	size_t left = 0;

	VECTOR_EACH(climber, from) {
		uint32_t caller = stack_caller(lens, climber->stack);
		by_frame[stacks[caller].frame] += caller ? climber->weight : 0;
	}
	size_t best = heaviest(by_frame, timeline->frames.count);
	VECTOR_EACH(climber, from) {
		uint32_t caller = stack_caller(lens, climber->stack);
		if (caller && stacks[caller].frame == best)
			*VECTOR_ADD(to) = (struct climber){ caller, climber->weight };
		else
			from->items[left++] = *climber;
	}
	from->count = left;
	return by_frame[best];
}

/* Takes the heaviest caller's climbers, and goes on while nine tenths of them keep together. */
static struct digest_path path_take(const struct lens *lens, climbers *all, uint64_t least)
{
	const struct timeline *timeline = lens->timeline;
	struct digest_path path = { 0 };
	climbers party = { 0 };

	while (path.depth < DIGEST_DEPTH) {
		climbers next = { 0 };
		uint64_t weight = climbers_advance(lens, path.depth ? &party : all, &next);
		free(party.items);
		party = next;
		if (!party.count || weight < least)
			break;
		least = path.depth ? least : weight - weight / 10;
		path.weight = weight;
		path.frames[path.depth++] =
			&timeline->frames.items[timeline->stacks.items[party.items->stack].frame];
	}
	free(party.items);
	return path;
}

static struct digest_function function_describe(const struct lens *lens, const uint32_t *leaves,
						size_t frame, uint64_t self)
{
	const struct timeline *timeline = lens->timeline;
	const struct timeline_stack *stacks = timeline->stacks.items;
	struct digest_function function = { &timeline->frames.items[frame], self };
	AUTO_FREE bool *holds_it = memory_new(timeline->stacks.count, sizeof *holds_it);
	climbers own = { 0 };

	for (size_t i = 1; i < timeline->stacks.count; i++) {
		holds_it[i] = stacks[i].frame == frame || holds_it[stacks[i].parent];
		function.total += holds_it[i] ? lens->weights[i] : 0;
		if (leaves[i] && stacks[leaves[i]].frame == frame)
			*VECTOR_ADD(&own) = (struct climber){ leaves[i], lens->weights[i] };
	}
	for (size_t i = 0; i < DIGEST_CALLERS; i++)
		function.callers[i] = path_take(lens, &own, self / 10);
	free(own.items);
	return function;
}

static void functions_find(const struct lens *lens, size_t most, digest_functions *found)
{
	const struct timeline *timeline = lens->timeline;
	AUTO_FREE uint32_t *leaves = memory_new(timeline->stacks.count, sizeof *leaves);
	AUTO_FREE uint64_t *selves = memory_new(timeline->frames.count + 1, sizeof *selves);

	for (size_t i = 1; i < timeline->stacks.count; i++)
		if (lens->weights[i] && (leaves[i] = stack_narrow(timeline, i, lens->leaves)))
			selves[timeline->stacks.items[leaves[i]].frame] += lens->weights[i];
	while (found->count < most) {
		size_t frame = heaviest(selves, timeline->frames.count);
		if (!selves[frame])
			break;
		*VECTOR_ADD(found) = function_describe(lens, leaves, frame, selves[frame]);
		selves[frame] = 0;
	}
}

void digest_make(struct digest *digest, const struct timeline *timeline, size_t most)
{
	AUTO_FREE uint64_t *weights = memory_new(timeline->stacks.count, sizeof *weights);

	*digest = (struct digest){ timeline };
	VECTOR_EACH(sample, &timeline->samples) {
		if (sample->activity == ACTIVITY_RUNNING) {
			weights[sample->stack] += sample->weight;
			digest->running += sample->weight;
		}
	}
	/* The kernel's calls within itself say less than which function entered it. */
	functions_find(&(struct lens){ timeline, weights, ~0u, USER_KINDS }, most,
		       &digest->functions);
	functions_find(&(struct lens){ timeline, weights, KIND(FRAME_PYTHON), KIND(FRAME_PYTHON) },
		       most, &digest->python);
	digest_find_threads(digest);
	digest_find_waits(digest);
}

void digest_cleanup(struct digest *digest)
{
	free(digest->functions.items);
	free(digest->python.items);
	free(digest->threads.items);
	free(digest->waits.items);
}
