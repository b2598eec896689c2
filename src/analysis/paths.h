/*
 * Weights summed by path, where a path is a sequence of numbers, such as a stack from its root.
 *
 * A path keeps only its own steps: those after it forks from an earlier one. So a million deep
 * stacks cost four bytes for each frame that is new, and little else. No path may be the start of
 * another, which a last step that occurs nowhere else ensures.
 */
#pragma once

#include "analysis/tuples.h"
#include "base/vector.h"

struct weight {
	uint64_t period, samples;
};

static inline void weight_add(struct weight *sum, struct weight weight)
{
	sum->period += weight.period;
	sum->samples += weight.samples;
}

struct path {
	uint32_t parent; /* the path that owns the step before the fork */
	uint32_t fork;	 /* the depth of its first own step */
	uint32_t length;
	uint32_t steps; /* where its own steps start */
	struct weight weight;
};

/* All zeroes is an empty set. */
struct paths {
	VECTOR(struct path) all; /* the first is empty, and the ancestor of the rest */
	id_list steps;
	struct tuples forks;
};

/* `length` is not 0. */
void paths_add(struct paths *paths, const uint32_t *steps, size_t length, struct weight weight);
void paths_cleanup(struct paths *paths);

/*
 * The paths in an order where those that start alike are neighbours, so that any subtree is a
 * range. A path shares exactly `fork` steps with the one before it. Valid until a path is added.
 */
struct sorted_paths {
	struct sorted_path {
		uint32_t parent, fork, length, steps;
		uint32_t end;	      /* of its descendants, which follow it */
		struct weight before; /* of all earlier paths */
	} * items;		      /* from 1 to `end`, where one more holds the total */
	uint32_t end;
	const uint32_t *steps;
};

struct sorted_paths paths_sort(const struct paths *paths);
void sorted_paths_cleanup(struct sorted_paths *sorted);

/* The path that owns a step of another. */
static inline uint32_t sorted_owner(const struct sorted_paths *sorted, uint32_t path, size_t depth)
{
	while (sorted->items[path].fork > depth)
		path = sorted->items[path].parent;
	return path;
}

static inline uint32_t sorted_step(const struct sorted_paths *sorted, uint32_t path, size_t depth)
{
	const struct sorted_path *owner = &sorted->items[sorted_owner(sorted, path, depth)];

	return sorted->steps[owner->steps + (depth - owner->fork)];
}

static inline struct weight sorted_weight(const struct sorted_paths *sorted, uint32_t first,
					  uint32_t end)
{
	struct weight from = sorted->items[first].before, to = sorted->items[end].before;

	return (struct weight){ to.period - from.period, to.samples - from.samples };
}
