/*
 * The reading end of a BPF ring buffer.
 *
 * libbpf's reader calls back, and writes a cache line that producers share after every record.
 * This one is pulled from, and works in batches, to stay out of the producers' way.
 */
#pragma once

#include "base/error.h"

struct ring {
	unsigned long *consumer; /* NULL until it is open */
	const unsigned long *producer;
	const uint8_t *data;
	size_t size, mapped;
	unsigned long position, published, batch_end;
	int waiter;
};

/* No record may be longer than `longest_record`. */
struct error *ring_open(struct ring *ring, int fd, size_t size, size_t longest_record) MUST_CHECK;
void ring_cleanup(struct ring *ring);

/* Bytes that producers have claimed and that have not been read. */
size_t ring_level(const struct ring *ring);

/* Makes all that the ring now holds the batch. */
void ring_start_batch(struct ring *ring);

/* The batch's next record, valid until the next call; NULL if it has none that is complete. */
const void *ring_next(struct ring *ring);

/* Returns when a producer forces a wakeup, a signal arrives, or the time is up. */
void ring_wait(struct ring *ring, int milliseconds);
