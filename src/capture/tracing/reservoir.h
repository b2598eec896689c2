/*
 * Memory behind the BPF tracer's ring, for a reader that falls behind, or stops to write or to load
 * a debug file. The kernel clears all of a ring before a trace can start, and this costs nothing
 * until it is used.
 *
 * The reader takes copies of the ring's records, so that none that it has borrowed holds the ring
 * up. Once the ring is a quarter full, a thread does the same for it. One other thread calls the
 * functions below.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "base/buffer.h"
#include "capture/tracing/ring.h"

/* Records, each padded to a whole word. */
struct scoop {
	struct buffer records;
	uint64_t end; /* the ring's position after them */
	struct scoop *next;
};

/* All zeroes may be cleaned up. */
struct reservoir {
	/* Set by the caller. */
	struct ring ring;
	uint64_t limit;	   /* of bytes held. With 0, records are read where they lie */
	bool fills_slowly; /* the ring does, so the thread need not look often, nor at once */

	struct scoop current;
	size_t read; /* of it */
	uint64_t position, batch_end;

	bool runs;
	pthread_t thread;
	sem_t stop;
	_Atomic int readers_cpu;
	pthread_mutex_t lock; /* over the ring, and what follows */
	struct scoop *first, *last;
	_Atomic uint64_t held;
};

/* Without a thread to be had, it holds no more than the ring. */
void reservoir_start(struct reservoir *reservoir);
void reservoir_cleanup(struct reservoir *reservoir);

/* As the ring's, but a batch may run on a little. */
uint64_t reservoir_level(const struct reservoir *reservoir);
void reservoir_start_batch(struct reservoir *reservoir);
const struct record *reservoir_next(struct reservoir *reservoir);
/* After a NULL: whether that was the batch's end, and not a record that is still being written. */
bool reservoir_batch_is_read(const struct reservoir *reservoir);
