/* Numbers distinct tuples of words 0, 1, 2 and so on. Set the width; the rest starts as zero. */
#pragma once

#include "base/common.h"

struct tuples {
	size_t width;
	size_t count;
	uint64_t *words;
	/* 0, or a tuple's number plus one, under as many bits of its hash as there is room for. */
	uint32_t *slots;
	size_t slot_count;
};

/* A tuple that is new gets the number that `count` had before the call. */
uint32_t tuples_intern(struct tuples *tuples, const uint64_t *tuple);
/* Makes room for so many in all, which is quicker than growing to that. */
void tuples_reserve(struct tuples *tuples, size_t count);
void tuples_cleanup(struct tuples *tuples);

/* Valid until the next tuple is added. */
static inline const uint64_t *tuples_get(const struct tuples *tuples, size_t number)
{
	return tuples->words + number * tuples->width;
}
