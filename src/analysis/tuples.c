#include "analysis/tuples.h"

#include <string.h>

/* The tuple's slot, or the free one where it would go. */
static uint32_t *slot_find(const struct tuples *tuples, const uint64_t *tuple)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < tuples->width; i++) {
		hash = (hash ^ tuple[i]) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	for (;; hash++) {
		uint32_t *slot = &tuples->slots[hash & (tuples->slot_count - 1)];
		if (!*slot ||
		    !memcmp(tuples_get(tuples, *slot - 1), tuple, tuples->width * sizeof *tuple))
			return slot;
	}
}

static void tuples_grow(struct tuples *tuples)
{
	if (tuples->slot_count > UINT32_MAX)
		memory_exhausted();
	free(tuples->slots);
	tuples->slot_count = MAX(tuples->slot_count * 2, 64);
	tuples->slots = memory_new(tuples->slot_count, sizeof *tuples->slots);
	tuples->words = memory_resize(tuples->words, tuples->slot_count / 2 * tuples->width + 1,
				      sizeof *tuples->words);
	for (size_t i = 0; i < tuples->count; i++)
		*slot_find(tuples, tuples_get(tuples, i)) = i + 1;
}

uint32_t tuples_intern(struct tuples *tuples, const uint64_t *tuple)
{
	if (tuples->count * 2 >= tuples->slot_count)
		tuples_grow(tuples);

	uint32_t *slot = slot_find(tuples, tuple);
	if (!*slot) {
		memcpy(tuples->words + tuples->count * tuples->width, tuple,
		       tuples->width * sizeof *tuple);
		*slot = ++tuples->count;
	}
	return *slot - 1;
}

void tuples_cleanup(struct tuples *tuples)
{
	free(tuples->words);
	free(tuples->slots);
}
