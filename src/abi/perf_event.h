/* The events of a profile: what was asked of the kernel, and the ids that its records carry. */
#pragma once

#include <linux/perf_event.h>

#include "base/map.h"
#include "base/vector.h"

enum event_call_graph {
	EVENT_CALL_GRAPH_UNSAID,
	EVENT_CALL_GRAPH_NONE,
	EVENT_CALL_GRAPH_FP,
	EVENT_CALL_GRAPH_DWARF,
	EVENT_CALL_GRAPH_LBR,
	EVENT_CALL_GRAPH_WHOLE, /* no term says this, but one can imply it */
};

/* What an event writes to an AUX area, instead of taking samples. */
enum event_aux {
	AUX_NONE,
	AUX_INTEL_PT,
	AUX_OTHER,
};

/* What an event's text says beyond its attr. All zeroes for an event that a file gave. */
struct event_terms {
	/* The text settled these parts of the attr, even if as 0. A command's defaults yield. */
	bool fixes_rate;      /* freq, and sample_period or sample_freq */
	bool fixes_time;      /* PERF_SAMPLE_TIME */
	bool fixes_inherit;   /* inherit */
	bool fixes_overwrite; /* write_backward */
	bool fixes_levels;    /* exclude_user, exclude_kernel and exclude_hv */
	bool fixes_guest;     /* exclude_host and exclude_guest */
	bool fixes_branches;  /* branch_sample_type */

	bool most_precise;  /* P: whoever opens it finds the highest precise_ip that works */
	bool samples_group; /* S: its samples read its group, whose other events only count */
	bool weak_group;    /* W: if its group cannot be opened, its events may go it alone */
	enum event_call_graph call_graph;
	uint32_t stack_size; /* bytes to copy for dwarf, a multiple of 8; or 0 */
	uint64_t max_events; /* nr=N: it is disabled after so many samples; or 0 */
	char *tracepoint;    /* "system:event", whatever name= said; or NULL */

	const char *format; /* borrowed: of a tracepoint that sonde makes up; or NULL */
	bool tells_calls;   /* it is the perf back end's */
	bool is_paired;	    /* it is the entry or the return of a probed function's calls */
	bool tells_waits;   /* it only runs the BPF program of --off-cpu */

	enum event_aux aux;
	id_list cpus;	/* the only ones that its PMU counts on; empty for all */
	bool is_uncore; /* its PMU counts for whole CPUs, never for a task */
	double scale;	/* a count times this is in `unit`; or 0 */
	char *unit;	/* or NULL */
};

struct perf_event {
	struct perf_event_attr attr; /* zero past what a file gave */
	char *name;		     /* as perf shows it; NULL until it is known */
	char *filter;		     /* or NULL */
	size_t index;		     /* in its list */
	size_t leader;		     /* the index of its group's first event, which may be itself */
	char *group;		     /* on the leader of several: the group's name, or "" */
	VECTOR(uint64_t) ids;
	struct event_terms terms;
};

/* Owns its events, which never move. All zeroes is an empty list. */
struct perf_events {
	struct perf_event **items;
	size_t count, capacity;
	struct map by_id;
};

enum fault {
	FAULT_NONE,
	FAULT_MINOR = 1 << 0,
	FAULT_MAJOR = 1 << 1,
};

/* The kind of page fault that each of its samples is. */
static inline enum fault perf_event_fault(const struct perf_event *event)
{
	if (event->attr.type != PERF_TYPE_SOFTWARE || !(event->attr.sample_type & PERF_SAMPLE_ADDR))
		return FAULT_NONE;
	if (event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN)
		return FAULT_MINOR;
	return event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? FAULT_MAJOR : FAULT_NONE;
}

/* It takes no samples, and is there for its other records. */
static inline bool perf_event_is_dummy(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

/* The first that makes a hardware trace, among those that were parsed; or NULL. */
static inline struct perf_event *perf_events_trace(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if ((*event)->terms.aux)
			return *event;
	return NULL;
}

/* A new last event, in a group of its own. */
struct perf_event *perf_events_add(struct perf_events *events, const struct perf_event_attr *attr);
void perf_events_add_id(struct perf_events *events, struct perf_event *event, uint64_t id);
void perf_events_cleanup(struct perf_events *events);

static inline bool perf_event_has_stacks(const struct perf_event *event)
{
	return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}
