#include "analysis/tuples.h"

#include <string.h>

static bool tuple_is(const struct tuples *tuples, size_t number, const uint64_t *tuple)
{
	const uint64_t *known = tuples_get(tuples, number);
	uint64_t difference = 0;

	for (size_t i = 0; i < tuples->width; i++)
		difference |= known[i] ^ tuple[i];
	return !difference;
}

static uint32_t tuple_hash(const struct tuples *tuples, const uint64_t *tuple)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < tuples->width; i++) {
		hash = (hash ^ tuple[i]) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	return hash;
}

void tuples_reserve(struct tuples *tuples, size_t count)
{
	if (count * 2 <= tuples->slot_count)
		return;
	if (count > UINT32_MAX / 2)
		memory_exhausted();
	free(tuples->slots);
	while (tuples->slot_count < count * 2)
		tuples->slot_count = MAX(tuples->slot_count * 2, 64);
	tuples->slots = memory_new(tuples->slot_count, sizeof *tuples->slots);
	tuples->words = memory_resize(tuples->words, tuples->slot_count / 2 * tuples->width + 1,
				      sizeof *tuples->words);

	uint32_t mask = tuples->slot_count - 1;
	for (size_t i = 0; i < tuples->count; i++) {
		uint32_t hash = tuple_hash(tuples, tuples_get(tuples, i)), at = hash;
		while (tuples->slots[at & mask])
			at++;
		tuples->slots[at & mask] = (hash & ~mask) | (i + 1);
	}
}

uint32_t tuples_intern(struct tuples *tuples, const uint64_t *tuple)
{
	if (tuples->count * 2 >= tuples->slot_count)
		tuples_reserve(tuples, tuples->count + 1);

	uint32_t mask = tuples->slot_count - 1, hash = tuple_hash(tuples, tuple), at = hash;
	for (uint32_t slot; (slot = tuples->slots[at & mask]); at++)
		if ((slot ^ hash) <= mask && tuple_is(tuples, (slot & mask) - 1, tuple))
			return (slot & mask) - 1;

	memcpy(tuples->words + tuples->count * tuples->width, tuple, tuples->width * sizeof *tuple);
	tuples->slots[at & mask] = (hash & ~mask) | (tuples->count + 1);
	return tuples->count++;
}

void tuples_cleanup(struct tuples *tuples)
{
	free(tuples->words);
	free(tuples->slots);
}
