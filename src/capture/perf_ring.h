/*
 * The reading end of one CPU's ring of perf records.
 *
 * A ring belongs to an idle event on sonde itself, and counters are pointed at it. So it outlives
 * every thread that writes to it, and its size is settled before any of their attrs is.
 */
#pragma once

#include "abi/perf_event.h"
#include "base/error.h"

struct perf_ring_shape {
	uint64_t size;	    /* a power of two, and at least a page */
	uint32_t watermark; /* so many new bytes make the fd readable */
	int clock;
	bool overwrites;    /* it is written backwards, over its oldest records */
	bool has_own_clock; /* the kernel's default for perf events, instead of `clock` */
};

struct perf_ring {
	struct perf_ring_shape shape;
	int fd;
	struct perf_event_mmap_page *control; /* NULL if it is not open */
	const uint8_t *data;
	uint64_t position, end; /* of the batch */
	uint64_t last_head;	/* where the last batch began, if it overwrites */
	uint64_t lost;		/* as its records have told */
	bool may_have_filled;	/* during its last batch; for its reader to keep */
};

/* The cause is ENOMEM if it is too large to lock or to allocate. */
struct error *perf_ring_open(struct perf_ring *ring, uint32_t cpu,
			     struct perf_ring_shape shape) MUST_CHECK;
/* The same for an event of the caller's, whose fd it takes even if it fails. */
struct error *perf_ring_map(struct perf_ring *ring, int fd,
			    struct perf_ring_shape shape) MUST_CHECK;
void perf_ring_cleanup(struct perf_ring *ring);

/* Makes all that is new the batch. A ring that overwrites is paused until the batch ends. */
void perf_ring_start_batch(struct perf_ring *ring);

/*
 * The batch's next record, valid until the next call; NULL ends the batch. One that wraps is put
 * together in `spare`, which has 64 KB. A ring that overwrites gives its newest first.
 */
const struct perf_event_header *perf_ring_next(struct perf_ring *ring, void *spare);
