/*
 * Which of a trace's events are wanted. A live source may have done some of this already; here it
 * is done for them all, and for a recording.
 */
#pragma once

#include "analysis/path_filter.h"
#include "analysis/payload_filter.h"
#include "capture/target.h"
#include "stream/stream.h"

enum event_role {
	ROLE_UNWANTED,
	ROLE_SHOWN,
	ROLE_RUN_TIME, /* its samples only tell the summary how long threads ran */
	ROLE_CALL,     /* they are shown as the calls of a probed function */
};

/* For the samples of one perf event. */
struct event_rule {
	enum event_role role;
	bool turns_on, turns_off;
	uint64_t most, shown;	       /* a most of 0 is no limit */
	uint64_t most_levels;	       /* of each stack, or 0 for the trace's own */
	struct payload_filter *filter; /* for a recording; or NULL */
};

typedef VECTOR(struct event_rule) rule_list; /* by the event's index */

/* All zeroes admits every call, signal and exit. */
struct trace_filter {
	bool only_failures;
	uint64_t least_duration;
	struct path_filter paths;
	rule_list rules;
	bool shows_switches; /* the samples that turn it on and off */
	bool is_off;
	uint64_t delay; /* after the source's first event */

	const struct target *target; /* borrowed; or NULL */
	bool picks_tasks;	     /* by its pids, tids and CPUs, and not just its ignored pids */
	uint32_t own_pid;	     /* or 0 */

	struct map descendants; /* by pid */
	struct map blocked;	/* by tid: the call that was shown to block */
};

void trace_filter_cleanup(struct trace_filter *filter);

/* To be shown each of perf's records that is not a sample. */
void trace_filter_follow(struct trace_filter *filter, const struct perf_record *record);

/* The end of a call that was shown to block is always admitted; any other is not `continued`. */
bool trace_filter_admits(struct trace_filter *filter, struct event *event, uint64_t first_time);

/* For an admitted event that is then shown. Returns true if it is its perf event's last. */
bool trace_filter_count(struct trace_filter *filter, const struct event *event);

/* Whether some event's samples can still be shown. */
bool trace_filter_awaits_samples(const struct trace_filter *filter);

static inline struct event_rule *trace_filter_rule(const struct trace_filter *filter,
						   const struct perf_record *sample)
{
	return sample->event->index < filter->rules.count
		       ? &filter->rules.items[sample->event->index]
		       : NULL;
}
