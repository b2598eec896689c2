/* The events of a profile: what was asked of the kernel, and the ids that its records carry. */
#pragma once

#include <linux/perf_event.h>

#include "base/map.h"
#include "base/vector.h"

struct perf_event {
	struct perf_event_attr attr; /* zero past what a file gave */
	char *name;		     /* as perf shows it; NULL until it is known */
	char *filter;		     /* or NULL */
	size_t index;		     /* in its list */
	size_t leader;		     /* the index of its group's first event, which may be itself */
	char *group;		     /* on the leader of several: the group's name, or "" */
	VECTOR(uint64_t) ids;
};

/* Owns its events, which never move. All zeroes is an empty list. */
struct perf_events {
	struct perf_event **items;
	size_t count, capacity;
	struct map by_id;
};

/* A new last event, in a group of its own. */
struct perf_event *perf_events_add(struct perf_events *events, const struct perf_event_attr *attr);
void perf_events_add_id(struct perf_events *events, struct perf_event *event, uint64_t id);
void perf_events_cleanup(struct perf_events *events);
