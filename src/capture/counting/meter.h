/*
 * Events that are counted and never sampled, open for each CPU or each thread of a target.
 *
 * An event that the machine lacks, or a group that it has no room for, is no error: the counts
 * say so, and the others go on.
 */
#pragma once

#include "abi/counts.h"
#include "capture/counter.h"
#include "capture/counting/closer.h"
#include "capture/counting/follower.h"
#include "capture/coverage.h"

enum meter_threads {
	METER_THREADS_TOGETHER,
	METER_THREADS_EXACT, /* a new thread gets its place when it ends, with all its counts */
	METER_THREADS_LIVE, /* it can be read at any time, but is counted from when it is noticed */
};

/* What became of an event. */
struct gauge {
	enum {
		GAUGE_UNTRIED,
		GAUGE_OPEN,
		GAUGE_UNSUPPORTED,
		GAUGE_CROWDED, /* its group does not fit in the PMU */
	} state;
	struct error *refusal; /* why it is unsupported */
	bool by_records;       /* the follower counts it, as the kernel will not */
	uint64_t on_since;     /* or 0 */
	uint64_t watched;      /* before that */
};

/* One event of one place, on one lane. */
struct meter_slot {
	int fd;		       /* or -1 */
	int anchor;	       /* on the first lane: a copy that is not inherited, or -1 */
	struct perf_ring ring; /* where those who inherited it leave their counts */
	struct count departed; /* the sum of those */
	uint64_t tally;	       /* on the first lane: what the follower has counted */
};

enum mark_kind {
	MARK_ENTRY,
	MARK_RETURN, /* a return probe, at the entry */
	MARK_EXIT,   /* a return instruction */
	MARK_KINDS,
};

struct region_mark {
	enum mark_kind kind;
	uint64_t offset; /* in the file */
};

/* A function, outside which nothing is counted. */
struct region {
	const char *name;
	char *path;
	VECTOR(struct region_mark) marks;
	struct error *note;    /* about where the marks are, as for an IFUNC; or NULL */
	size_t inlined_copies; /* which have no entry */
	uint32_t pmu;	       /* of uprobes */
};

/* Why the counts of a region may be wrong. */
struct region_doubts {
	uint64_t lost;	     /* entries and returns */
	uint64_t abandoned;  /* calls that were left without a return, and are left out */
	uint64_t unfinished; /* calls that are counted up to the end */
	bool took_turns;     /* the group was not always on the counters */
};

/* The kernel's side of a place. */
struct station {
	struct meter_slot *slots; /* each lane's events in turn */
	size_t lanes;
	size_t origin;		    /* the place whose counters it has: its own, or a forebear */
	bool is_settled;	    /* there is nothing to read */
	struct region_watch *watch; /* or NULL */
};

#define ANY_CPU UINT32_MAX

struct meter {
	/* Set by the caller, and borrowed. */
	const struct target *target;
	struct perf_events *events;
	bool paused; /* it starts switched off */
	enum meter_threads threads;
	bool threads_are_held; /* a new one waits until the meter has been served */
	bool needs_topology;
	/*
	 * Or NULL. It needs METER_THREADS_LIVE and one group, whose last event is given the number
	 * of entries. Such a meter is started once, and stops when it is first read.
	 */
	const struct region *region;

	struct counts counts; /* as of the last meter_read(); the caller fills in the times */
	struct concessions concessions;
	struct coverage coverage;
	struct gauge *gauges;
	VECTOR(struct station) stations;
	id_list lanes; /* the CPUs that a thread has counters for: ANY_CPU, or else each */
	struct perf_event
		*timer; /* with a lane for each CPU, a last event whose counts are absent */
	int bell;	/* when it is readable, call meter_serve(); or -1 */
	struct follower follower;
	struct map followed;	  /* by tid */
	struct error *unfollowed; /* why switches cannot be counted, or NULL */
	size_t late_threads;	  /* that were given counters after they had started */
	size_t missed_threads;	  /* of those, the ones that it was too late for */
	struct region_doubts region_doubts;
	size_t region_rings;
	struct closer closer;
};

/* Whether METER_THREADS_EXACT can work on this kernel. */
bool meter_hears_departures(void);

/* A command's counters start when it executes, and the others at meter_begin(). */
struct error *meter_open(struct meter *meter) MUST_CHECK;
void meter_begin(struct meter *meter);
/* For one that was opened, or that failed to be, or that is all zeroes. */
void meter_cleanup(struct meter *meter);

/* Starts or stops one event, or with NULL all. */
void meter_enable(struct meter *meter, const struct perf_event *only, bool on);
void meter_serve(struct meter *meter);
/* Brings the counts up to date. Tool events take their values from the times. */
void meter_read(struct meter *meter);

/* For meter_*.c alone. */
static inline struct meter_slot *meter_slot(const struct meter *meter, size_t place, size_t lane,
					    size_t event)
{
	return &meter->stations.items[place].slots[lane * meter->events->count + event];
}

#define METER_SLOT_EACH(slot, meter, station)            \
	for (struct meter_slot *slot = (station)->slots; \
	     slot < (station)->slots + (station)->lanes * (meter)->events->count; slot++)

/* A thread's counter for one CPU is enabled whenever the thread runs, on any. */
static inline void count_add_lane(struct count *sum, const struct count *lane)
{
	uint64_t enabled = MAX(sum->enabled, lane->enabled);

	count_add(sum, lane);
	sum->enabled = MAX(enabled, sum->running);
}

size_t meter_add_place(struct meter *meter, struct count_place place, size_t lanes);
struct error *meter_open_place(struct meter *meter, size_t place) MUST_CHECK;
void meter_read_place(struct meter *meter, size_t place);
void meter_close_place(struct meter *meter, size_t place);
struct error *meter_follow(struct meter *meter, const id_list *cpus) MUST_CHECK;
void meter_unfollow(struct meter *meter);
struct error *meter_open_region(struct meter *meter, size_t place) MUST_CHECK;
void meter_serve_region(struct meter *meter, size_t place);
/* Narrows the counts that have been read to the region. */
void meter_read_region(struct meter *meter, size_t place);
void meter_close_region(struct meter *meter, size_t place);
