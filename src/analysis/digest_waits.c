/* Where threads' time went, other than on a CPU. */
#include <fnmatch.h>
#include <string.h>

#include "analysis/digest.h"

#define PYTHON_LIBRARY "@(*/lib/python3*([.0-9])/*|<frozen *)"

/* How the names of a runtime's binaries start, and those of its functions in a static program. */
static const char *const runtime_modules[] = { "libc.",	 "libc-",  "libpthread", "libstdc++",
					       "libc++", "libgcc", "ld-",	 "[vdso]" };
static const char *const runtime_names[] = { "_", "std::", "core::", "pthread_", "futex_", "lll_" };

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strncmp(text, starts[i], strlen(starts[i])))
			return true;
	return false;
}

/* How much a frame says about which part of the program waited. */
static int frame_interest(const struct timeline_frame *frame)
{
	if (frame->kind == FRAME_PYTHON && fnmatch(PYTHON_LIBRARY, frame->path, FNM_EXTMATCH))
		return 4;
	if (frame->kind == FRAME_PYTHON || frame->kind == FRAME_JIT)
		return 3;
	if (frame->kind != FRAME_NATIVE)
		return 0;
	if (starts_with_any(frame->module, runtime_modules, COUNT_OF(runtime_modules)) ||
	    starts_with_any(frame->name, runtime_names, COUNT_OF(runtime_names)))
		return 1;
	return 2;
}

/* For each stack, the innermost of its most interesting frames. */
static const struct timeline_frame **sites_find(const struct timeline *timeline)
{
	const struct timeline_frame **sites = memory_new(timeline->stacks.count, sizeof(void *));
	const struct timeline_frame *frames = timeline->frames.items;
	AUTO_FREE int *interests = memory_new(timeline->frames.count, sizeof *interests);

	for (size_t i = 0; i < timeline->frames.count; i++)
		interests[i] = frame_interest(&frames[i]);
	for (size_t i = 1; i < timeline->stacks.count; i++) {
		const struct timeline_stack *stack = &timeline->stacks.items[i];
		const struct timeline_frame *outer = sites[stack->parent];
		int least = outer ? interests[outer - frames] : 1;
		sites[i] = interests[stack->frame] >= least ? &frames[stack->frame] : outer;
	}
	return sites;
}

/* For rows that start with their weight. */
static int heavier_first(const void *a, const void *b)
{
	const uint64_t *first = a, *second = b;

	return COMPARE(*second, *first);
}

void digest_find_threads(struct digest *digest)
{
	const struct timeline *timeline = digest->timeline;
	AUTO(tuples) struct tuples names = { 1 };
	AUTO(map) struct map tids = { 0 }; /* a thread that runs another program starts anew */
	AUTO_FREE uint32_t *rows = memory_new(timeline->threads.count + 1, sizeof *rows);

	VECTOR_EACH(thread, &timeline->threads) {
		uint32_t row = tuples_intern(&names, &(uint64_t){ (uintptr_t)thread->name });
		if (row == digest->threads.count)
			*VECTOR_ADD(&digest->threads) = (struct digest_threads){ .first = thread };
		digest->threads.items[row].count++;
		digest->thread_count = MAX(digest->thread_count, map_number(&tids, thread->tid));
		rows[thread - timeline->threads.items] = row;
	}
	if (!digest->threads.count)
		return;
	VECTOR_EACH(sample, &timeline->samples) {
		struct digest_threads *row = &digest->threads.items[rows[sample->thread]];
		row->elapsed += sample->weight;
		if (sample->activity == ACTIVITY_BLOCKED)
			row->blocked += sample->weight;
		else if (sample->activity == ACTIVITY_RUNNABLE)
			row->runnable += sample->weight;
		else
			row->running += sample->weight;
	}
	VECTOR_SORT(&digest->threads, heavier_first);
}

/* Waits are summed twice: as rows, and within each row by who ended them. */
struct sums {
	const struct timeline_frame **sites;
	struct tuples waits, wakings;
	VECTOR(uint64_t) woken; /* by waking */
	VECTOR(uint64_t) most;	/* by wait: the weight of its waker */
};

static struct digest_party party_of(const struct timeline *timeline, const struct sums *sums,
				    uint32_t thread, uint32_t stack)
{
	return (struct digest_party){ timeline->threads.items[thread].name, sums->sites[stack] };
}

static void wait_add(struct digest *digest, struct sums *sums, const struct timeline_sample *sample)
{
	const struct timeline *timeline = digest->timeline;
	struct digest_party party = party_of(timeline, sums, sample->thread, sample->stack);
	uint64_t key[] = { (uintptr_t)party.thread, (uintptr_t)party.site,
			   timeline->stacks.items[sample->stack].frame };
	uint32_t row = tuples_intern(&sums->waits, key);

	if (row == digest->waits.count) {
		*VECTOR_ADD(&digest->waits) =
			(struct digest_wait){ 0, party, &timeline->frames.items[key[2]] };
		*VECTOR_ADD(&sums->most) = 0;
	}
	digest->waits.items[row].weight += sample->weight;
	if (!sample->waker)
		return;

	const struct timeline_waker *waker = &timeline->wakers.items[sample->waker - 1];
	party = party_of(timeline, sums, waker->thread, waker->stack);
	uint32_t waking = tuples_intern(&sums->wakings, (uint64_t[]){ (uintptr_t)party.thread,
								      (uintptr_t)party.site, row });
	if (waking == sums->woken.count)
		*VECTOR_ADD(&sums->woken) = 0;
	if ((sums->woken.items[waking] += sample->weight) > sums->most.items[row]) {
		sums->most.items[row] = sums->woken.items[waking];
		digest->waits.items[row].waker = party;
	}
}

void digest_find_waits(struct digest *digest)
{
	const struct timeline *timeline = digest->timeline;

	if (!timeline->is_wall)
		return;

	struct sums sums = { sites_find(timeline), { 3 }, { 3 } };
	VECTOR_EACH(sample, &timeline->samples)
		if (sample->stack &&
		    (sample->activity == ACTIVITY_BLOCKED || sample->activity == ACTIVITY_RUNNABLE))
			wait_add(digest, &sums, sample);
	VECTOR_SORT(&digest->waits, heavier_first);
	free(sums.sites);
	tuples_cleanup(&sums.waits);
	tuples_cleanup(&sums.wakings);
	free(sums.woken.items);
	free(sums.most.items);
}
