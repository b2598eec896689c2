/*
 * Spans of threads' lives, as samples of the events in abi/wall_time.h.
 *
 * A lock can be fought over a hundred thousand times a second, so spans under a millisecond are
 * held for a while, and those that are alike go out as one.
 */
#pragma once

#include "abi/wall_time.h"
#include "base/buffer.h"

struct life_span {
	enum wall_event event;
	uint32_t pid, tid, cpu;
	uint64_t length, count;
	struct bytes chain; /* a callchain, which starts with a virtual frame */
	uint32_t waker;	    /* a thread of the same process, or 0 */
	struct bytes waker_chain;
};

/* All zeroes may be cleaned up. */
struct spans {
	struct buffer records; /* to be written, and emptied, by the caller */
	const struct perf_event *events[WALL_EVENTS];
	struct map by_hash;
	VECTOR(struct life_span *) held;
	uint64_t held_since;
};

/* Adds the events to a recording's. */
void spans_open(struct spans *spans, struct perf_events *stored);
void spans_cleanup(struct spans *spans);

/* It ends `now`, which never goes back. */
void spans_add(struct spans *spans, const struct life_span *span, uint64_t now);
/* Lets go of those held; without `all`, only if they have waited long enough. */
void spans_release(struct spans *spans, uint64_t now, bool all);
