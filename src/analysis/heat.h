/*
 * Samples, summed by the very address at which each was taken. A profile cannot tell that, since
 * it may have one place for a whole function. Nothing is named until it is asked for.
 */
#pragma once

#include "analysis/paths.h"
#include "machine/machine.h"
#include "stack/place.h"

struct spot {
	struct module *module;
	uint64_t offset;
	size_t event; /* its index */
	struct weight weight;
};

/* All zeroes is an empty one. */
struct heat {
	VECTOR(struct weight) totals; /* by event: of all samples, even those in no binary */
	struct tuples keys;
	VECTOR(struct spot) spots;  /* by key */
	VECTOR(struct spot) sorted; /* empty until it is asked for */
};

void heat_cleanup(struct heat *heat);

/*
 * `leaf` is the sample's place, however coarse; or NULL, for it to count only towards the total.
 * The machine must be as it was at the sample.
 */
void heat_add(struct heat *heat, struct machine *machine, const struct perf_record *sample,
	      const struct place *leaf);
/* As profile_decay(). */
void heat_decay(const struct heat *old, struct heat *young, unsigned *seed);

struct weight heat_total(const struct heat *heat, size_t event);

/* Those in a range of offsets, in their order. They are valid until a sample is added. */
size_t heat_spots(struct heat *heat, const struct module *module, uint64_t start, uint64_t size,
		  const struct spot **ret);

struct hot_function {
	struct function *function;
	uint64_t offset;      /* of one of its samples */
	struct weight weight; /* of the first event that was asked for */
};

typedef VECTOR(struct hot_function) hot_functions;

static inline void hot_functions_cleanup(hot_functions *functions)
{
	free(functions->items);
}

/* Those with a sample of any of `count` events from `first` on, the heaviest first. */
hot_functions heat_functions(struct heat *heat, struct places *places, size_t first, size_t count);
