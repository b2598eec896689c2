/* The value of --time: ranges of seconds, or shares of a recording. */
#pragma once

#include "datafile/facts.h"

struct time_range {
	uint64_t start, end;
};

/* All zeroes is all of time. */
struct time_ranges {
	const char *text; /* as it was typed */
	VECTOR(struct time_range) all;
	bool are_shares; /* until they are resolved, in billionths of the whole */
};

/* A `set` for an option. */
struct error *time_ranges_set(void *place, const char *text);
void time_ranges_cleanup(struct time_ranges *ranges);

/* Makes `ret` those ranges as times of that recording. */
struct error *time_ranges_resolve(const struct time_ranges *ranges, const struct facts *facts,
				  struct time_ranges *ret) MUST_CHECK;

static inline bool time_ranges_have(const struct time_ranges *ranges, uint64_t time)
{
	VECTOR_EACH(range, &ranges->all)
		if (time >= range->start && time <= range->end)
			return true;
	return !ranges->all.count;
}
