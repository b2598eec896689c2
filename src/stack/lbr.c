#include "stack/lbr.h"

#define USUAL_DEPTH 32 /* since Skylake */
#define FIRST_DEPTH 16
#define MOST_STITCHED 4096
#define NOT_FOUND SIZE_MAX

struct last_stack {
	VECTOR(struct perf_branch_entry) calls;
	uint64_t index; /* the register of the first */
	uint32_t pid;
	bool is_cut;
};

/* perf has recorded the depth since 5.8. Before Skylake, only Haswell and Broadwell kept stacks. */
uint32_t lbr_depth(const struct facts *facts)
{
	static const uint8_t shallow_models[] = { 60, 61, 63, 69, 70, 71, 79, 86 };
	static const char family[] = "GenuineIntel,6,";

	if (facts->branch_depth)
		return facts->branch_depth;
	if (!facts->cpu_id || strncmp(facts->cpu_id, family, strlen(family)) != 0)
		return USUAL_DEPTH;

	uint8_t model = strtoul(facts->cpu_id + strlen(family), NULL, 10);
	return memchr(shallow_models, model, sizeof shallow_models) ? FIRST_DEPTH : USUAL_DEPTH;
}

static bool calls_equal(const struct perf_branch_entry *a, const struct perf_branch_entry *b)
{
	return a->from == b->from && a->to == b->to;
}

/* Without the registers' numbers, a call that recurs could be either. */
static size_t only_place_find(const struct last_stack *last, const struct perf_branch_entry *call)
{
	size_t found = NOT_FOUND;

	for (size_t i = 0; i < last->calls.count; i++) {
		if (!calls_equal(&last->calls.items[i], call))
			continue;
		if (found != NOT_FOUND)
			return NOT_FOUND;
		found = i;
	}
	return found;
}

/* Where the last stack has the outermost of `calls`. */
static size_t seam_find(const struct last_stack *last, struct branches calls, uint64_t index,
			uint64_t depth)
{
	const struct perf_branch_entry *outermost = &calls.items[calls.count - 1];

	if (index >= depth || last->index >= depth)
		return only_place_find(last, outermost);

	size_t at = (last->index + depth - index + calls.count - 1) % depth;
	return at < last->calls.count && calls_equal(&last->calls.items[at], outermost) ? at
											: NOT_FOUND;
}

static struct lbr_stack stack_stitch(struct last_stack *last, const struct perf_record *sample,
				     struct lbr_stack stack, uint32_t depth)
{
	uint64_t index = sample_branch_index(sample);
	size_t count = stack.calls.count;
	size_t seam =
		last->pid == sample->pid ? seam_find(last, stack.calls, index, depth) : NOT_FOUND;
	size_t older = seam == NOT_FOUND ? 0 : last->calls.count - seam - 1;

	if (seam != NOT_FOUND)
		stack.is_cut = last->is_cut || older > MOST_STITCHED;
	older = MIN(older, MOST_STITCHED);
	while (last->calls.count < count + older)
		VECTOR_ADD(&last->calls);

	struct perf_branch_entry *calls = last->calls.items;
	if (older)
		memmove(calls + count, calls + seam + 1, older * sizeof *calls);
	memcpy(calls, stack.calls.items, count * sizeof *calls);
	last->calls.count = count + older;
	last->index = index;
	last->pid = sample->pid;
	last->is_cut = stack.is_cut;
	return (struct lbr_stack){ { calls, count + older }, stack.is_cut };
}

struct lbr_stack lbr_stack_of(struct lbr *lbr, const struct perf_record *sample)
{
	struct branches calls = sample_branches(&sample->sample);
	uint32_t depth = lbr->depth ?: USUAL_DEPTH;

	/* Some kernels pass on the registers that are not in use. */
	while (calls.count && !calls.items[calls.count - 1].from)
		calls.count--;

	struct lbr_stack stack = { calls, calls.count >= depth };
	if (!lbr->stitches || !calls.count)
		return stack;

	struct last_stack *last = map_get(&lbr->threads, sample->tid);
	if (!last)
		map_put(&lbr->threads, sample->tid, last = NEW(struct last_stack));
	return stack_stitch(last, sample, stack, depth);
}

void lbr_cleanup(struct lbr *lbr)
{
	MAP_EACH(entry, &lbr->threads)
		free(((struct last_stack *)entry->value)->calls.items);
	map_free_values(&lbr->threads);
}
