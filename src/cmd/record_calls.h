/* For `trace record`: a back end's records as samples, for a recorder to write among its own. */
#pragma once

#include "cmd/record.h"
#include "stack/walk.h"
#include "stream/packer.h"
#include "stream/pairer.h"

/* All zeroes may be cleaned up. */
struct call_feed {
	/* Set by the caller, and borrowed. */
	const struct tracer_options *options;
	struct tracer *tracer; /* NULL for the perf back end */
	bool names_threads;    /* since there is no sampler to do so */
	uint64_t horizon;      /* the sampler has brought all up to this time */

	struct machine *machine;
	struct walker *walker;
	struct pairer *pairer;
	struct packer packer;
	struct perf_event_attr tracker; /* how records that are not samples end */
	const struct record *next;
	VECTOR(uint64_t) switches; /* the times at which it went on, off, on... */
	size_t switches_passed;
	struct map names; /* by tid */
	struct buffer record, callchain, samples;
	struct perf_record call; /* for call_sample() */
	bool is_event;		 /* the latest were of a whole call, a signal or an exit */

	uint64_t lost;
	uint64_t stacks[CUT_COUNT];
};

/* Adds the events that its samples belong to. */
void call_feed_declare(struct call_feed *feed, struct perf_events *stored);
/* `live` are the sampler's events. The machine, the walker and the events are borrowed. */
struct error *call_feed_open(struct call_feed *feed, const struct perf_events *live,
			     const struct facts *facts, struct machine *machine,
			     struct walker *walker) MUST_CHECK;
void call_feed_cleanup(struct call_feed *feed);

/* It starts off. A call is kept if the feed is on when it ends. */
struct error *call_feed_switch(struct call_feed *feed, bool on, uint64_t time) MUST_CHECK;

/* To be given each of the sampler's records before the machine is, and NULL after the last. */
struct error *call_feed_take(struct call_feed *feed, const struct perf_record *record) MUST_CHECK;

/*
 * Sets *ret to the perf records of the next event up to a time, which belong in one file and are
 * valid until the next call; or to none.
 */
struct error *call_feed_next(struct call_feed *feed, uint64_t until, struct bytes *ret) MUST_CHECK;
