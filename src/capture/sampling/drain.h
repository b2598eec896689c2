/*
 * A thread that empties the rings into memory, so that none fills while the reader is busy, as it
 * is when it first loads a binary's unwind tables. Each pass ends with a FINISHED_ROUND.
 *
 * Of a stack's copy it keeps what the kernel filled and is of use, and one word more if that was
 * not all. One other thread calls the functions below.
 */
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "capture/perf_ring.h"
#include "capture/sampling/aux_buffers.h"

/* Apart, so that a flood of samples never costs a mapping, and a mapping is heard of at once. */
enum ring_kind {
	RING_TRACKING,
	RING_SAMPLES,
	RING_KINDS,
};

/* Says how much of a sample's copy of the stack is of use. The drain's thread calls it, if set. */
struct stack_gauge {
	size_t (*measure)(const void *context, const struct perf_record *sample);
	const void *context;
};

struct drain {
	/* Set by the caller, and borrowed. */
	const struct perf_events *events;
	struct perf_ring *rings[RING_KINDS]; /* of each kind, one for each CPU */
	size_t cpu_count;
	struct aux_buffers aux; /* whose AUXTRACE records are followed by their bytes */
	bool may_double;	/* some thread may have two counters of a kind; only one is heard */
	_Atomic int tick;	/* the most milliseconds between passes, or 0 for the usual */
	struct stack_gauge gauge;

	int bell; /* readable when there is something to take */
	bool bell_is_owed;
	uint64_t rang_at;
	int stop;
	bool runs;
	pthread_t thread;
	pthread_mutex_t lock; /* over the rings, and what follows */
	struct buffer pending;
	bool round_is_owed;
	struct map heard; /* by tid: for each CPU and event, the id of the counter */
	id_list ended;	  /* the tids that `heard` forgets after this pass */
	void *spare;
};

struct error *drain_start(struct drain *drain) MUST_CHECK;
void drain_stop(struct drain *drain);
void drain_cleanup(struct drain *drain);

/* Empties every ring now, even those that overwrite, and ends enough rounds to release it all. */
void drain_sync(struct drain *drain);

/* Takes a snapshot of the hardware trace. */
void drain_snapshot(struct drain *drain);

/* Exchanges `batch`, which has been read, for what has come since. */
void drain_take(struct drain *drain, struct buffer *batch);
