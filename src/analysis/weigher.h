/* What a sample counts for, where that is not simply its period. */
#pragma once

#include "abi/wall_time.h"
#include "stack/place.h"

#define WALL_CLOCK "wall-clock" /* the name of the one event of WEIGH_WALL */

enum weighing {
	WEIGH_PERIODS,
	WEIGH_WALL,    /* a clock and the time off the CPU are one event, in nanoseconds */
	WEIGH_LATENCY, /* a period is shared among the threads that were running */
};

/* How a thread spent the time that a sample stands for. */
enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_UNSAMPLED, /* running too */
	ACTIVITY_RUNNABLE,
	ACTIVITY_BLOCKED,
	ACTIVITY_WAKING, /* no time of its own: it ended the wait that comes next */
};

/* All zeroes leaves samples as they are. */
struct weigher {
	enum weighing weighing;
	struct perf_events renamed; /* for wall time: the recording's events, one for one */
	const struct perf_event *clock;
	id_list wall_kinds; /* by event */
	struct map running; /* by tid */
	uint64_t remainder;
};

bool events_have_wall_time(const struct perf_events *events);
/* Whether its periods, once they are weighed, are nanoseconds. */
bool perf_event_counts_time(const struct perf_event *event);

/* Fails if the recording lacks what that takes. Sets *events to those that samples will have. */
struct error *weigher_open(struct weigher *weigher, enum weighing weighing,
			   const struct perf_events **events) MUST_CHECK;
void weigher_cleanup(struct weigher *weigher);

/* To be shown every record, in time order, before any is left out. */
void weigher_follow(struct weigher *weigher, const struct perf_record *record);
/* Changes the sample's period, and perhaps its event. */
enum activity weigher_weigh(struct weigher *weigher, struct perf_record *sample,
			    const struct place *leaf);
