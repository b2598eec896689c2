/* A trace's events with what the machine adds to them: their stacks, and where a fault was. */
#pragma once

#include "analysis/function_calls.h"
#include "stack/levels.h"
#include "stream/stream.h"

struct sighting {
	struct event event;
	struct stack stack; /* without frames if it has none */
	size_t most_levels; /* of the stack, to be shown */
	bool most_is_asked; /* and not a default, which must be said to have cut it */

	const struct perf_record *sample; /* or NULL */
	struct frame leaf;		  /* of the sample */
	struct fault_target {
		struct place place; /* not interned: such addresses seldom come twice */
		char kind;	    /* d for data, x for code, or ? */
	} target;
};

/* All zeroes, but for the first three, is a new one. */
struct sighter {
	struct machine *machine;
	struct places *places;
	struct walker *walker;
	struct function_calls *functions; /* borrowed; or NULL */
	struct map early;		  /* by tid: a stack that came ahead of its call */
	struct early_stack *spent;
	struct perf_record call; /* for call_sample() */
};

void sighter_cleanup(struct sighter *sighter);

/* To be shown every event. Returns true for one that is only of use to the sighter. */
bool sighter_absorb(struct sighter *sighter, const struct event *event);

/* Fills in the rest from its event. Valid until the next call of either function. */
void sighter_look(struct sighter *sighter, struct sighting *sighting);

static inline struct levels sighting_levels(const struct sighting *sighting, struct places *places)
{
	return (struct levels){ places, sighting->stack, LEVELS_WITH_INLINES };
}

/* Whether its stack has that many levels. */
bool sighting_is_deep(const struct sighting *sighting, struct places *places, size_t least);
