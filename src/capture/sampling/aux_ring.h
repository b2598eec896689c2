/*
 * The reading end of an AUX area, into which hardware writes a trace as plain bytes.
 *
 * It makes no system call: the memory is its caller's. One thread reads a ring.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

struct aux_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	uint64_t size; /* a power of two, and at least a page */

	uint64_t position; /* how many bytes have been read, or were passed over */
	uint64_t fills;	   /* how often it was found with no room left */
	/* As the last snapshot found it. */
	uint64_t last_head;
	uint8_t last_bytes[64];
	bool has_wrapped;
};

/* Adds all that is new to `out`, and gives its room back to the kernel. Returns its size. */
size_t aux_ring_read(struct aux_ring *ring, struct buffer *out);

/*
 * For a ring that overwrites itself, and whose writer is stopped. Adds all that it holds, oldest
 * first, or until it has wrapped all that is new; but no more than the latest `most` bytes. Returns
 * their size, which is 0 if nothing has been written since the last snapshot.
 */
size_t aux_ring_snapshot(struct aux_ring *ring, uint64_t most, struct buffer *out);
