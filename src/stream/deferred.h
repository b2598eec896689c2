/*
 * Joins deferred callchains to their samples.
 *
 * Newer kernels can leave the user's part of a callchain until the thread leaves the kernel, and
 * send it once for all the samples since. Those are held until then, and so come a little late.
 */
#pragma once

#include "abi/perf_record.h"

/* All zeroes, but for the events, is one that holds nothing. */
struct deferred {
	const struct perf_events *events;
	struct map waiting; /* by tid */
	VECTOR(struct held_sample *) ready;
	size_t next;
	size_t held_bytes;
	VECTOR(uint64_t) callchain;
};

/* To be shown every record. Returns true if it keeps this one for later. */
bool deferred_take(struct deferred *deferred, const struct perf_record *record);
/* Gives up waiting. Returns false if nothing was. */
bool deferred_end(struct deferred *deferred);

/*
 * A sample that waits no more, valid until the next call. If its user's part never came, its
 * callchain ends with `missing`.
 */
bool deferred_next(struct deferred *deferred, uint64_t missing, struct perf_record *ret);
void deferred_cleanup(struct deferred *deferred);
