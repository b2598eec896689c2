/* SplitMix64. All zeroes is the fixed seed, so a failing iteration fails again on the next run. */
#pragma once

#include "base/buffer.h"

struct random {
	uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
	uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static inline uint64_t random_below(struct random *random, uint64_t limit)
{
	return random_next(random) % limit;
}

static inline bool random_one_in(struct random *random, uint64_t odds)
{
	return !random_below(random, odds);
}

#define RANDOM_PICK(random, array) ((array)[random_below(random, COUNT_OF(array))])

/* Every magnitude is equally likely. */
static inline uint64_t random_number(struct random *random)
{
	uint64_t bits = random_next(random);

	return bits >> random_below(random, 64);
}

/* Rich in delimiters, control characters, digits and the parts of UTF-8 sequences. */
static inline void random_text(struct random *random, void *text, size_t size)
{
	static const uint8_t awkward[] =
		"\"\\<>/%\n\033\177079\x80\x9b\xa0\xae\xc2\xe2\xed\xf0\xf4";

	for (uint8_t *byte = text; size--; byte++)
		*byte = random_one_in(random, 4) ? random_next(random)
						 : RANDOM_PICK(random, awkward);
}
