/*
 * Every event, open on every CPU for each thread of a target.
 *
 * A thread that starts during an attach may have inherited all of its parent's counters, some or
 * none, and the kernel does not tell which. It is given its own, so it may have two of a kind.
 */
#pragma once

#include "capture/counter.h"
#include "capture/coverage.h"

struct counters {
	/* Set by the caller, and borrowed. */
	const struct target *target;
	struct perf_events *events; /* each gets the ids of its counters */
	struct perf_event *tracker; /* or NULL; it ignores the target's CPUs and cgroups */
	const id_list *online;	    /* CPUs */
	struct error *(*opened)(void *context, const struct counter *counter);
	void *context;

	VECTOR(struct counter) all;
	id_list processes; /* those that were attached to */
	bool may_double;
	struct concessions concessions;
	struct coverage coverage;
	size_t first_alive;
};

struct error *counters_open(struct counters *counters) MUST_CHECK;
void counters_cleanup(struct counters *counters);

/* Starts or stops one event, or with NULL all but the tracker. */
void counters_enable(const struct counters *counters, const struct perf_event *only, bool on);

/* Whether each thread, and all that inherited from it, has ended. The counters need rings. */
bool counters_are_deserted(struct counters *counters);
