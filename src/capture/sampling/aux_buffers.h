/*
 * The buffers of a hardware trace: one for each CPU, or for each thread.
 *
 * An AUX area hangs from the ring of an event that traces, so each buffer has a ring of its own,
 * for the records of that event. What is read becomes AUXTRACE records, each followed by its bytes.
 * Only aux_buffers_want() may be called while another thread is in one of these functions.
 */
#pragma once

#include "abi/intel_pt.h"
#include "capture/perf_ring.h"
#include "capture/sampling/aux_ring.h"
#include "capture/sampling/counters.h"

struct aux_options {
	uint64_t size;	 /* of each: a power of two, or 0 for the usual, as far as it can be had */
	bool overwrites; /* they are only read for a snapshot... */
	uint64_t snapshot_size; /* ...of at most so many bytes each; or 0 */
};

struct aux_buffer {
	struct perf_ring records;
	struct aux_ring trace;
	uint32_t cpu, tid; /* one is NO_ID */
	id_list fds;	   /* borrowed: of the counters that write to it */
	uint64_t truncations;
};

/* All zeroes is no trace. */
struct aux_buffers {
	VECTOR(struct aux_buffer) all;
	struct aux_options options;
	int bell;	    /* readable when one needs draining */
	_Atomic bool is_on; /* the trace is meant to be */
	uint64_t bytes, snapshots;
	bool is_partial; /* the kernel has said that the CPU left some of it out */
};

/* For all the counters of `event`. `ring_size` is for its records, or 0. Clean up if it fails. */
struct error *aux_buffers_open(struct aux_buffers *buffers, struct counters *counters,
			       const struct perf_event *event, struct aux_options options,
			       uint64_t ring_size) MUST_CHECK;
void aux_buffers_cleanup(struct aux_buffers *buffers);

/* The kernel stops a trace whose buffer is full. If it is wanted, a drain starts it again. */
static inline void aux_buffers_want(struct aux_buffers *buffers, bool on)
{
	buffers->is_on = on;
}

/* Adds the records, and the traces that do not overwrite. `spare` has 64 KB. */
void aux_buffers_drain(struct aux_buffers *buffers, void *spare, struct buffer *out);
/* Adds the traces that do, which are stopped meanwhile. */
void aux_buffers_snapshot(struct aux_buffers *buffers, struct buffer *out);

/* How often the trace was cut short for want of room. */
uint64_t aux_buffers_gaps(const struct aux_buffers *buffers);

/* How the TSC becomes the records' times. */
struct time_conversion_record aux_buffers_time(const struct aux_buffers *buffers);
/* Adds ID_INDEX records, which say whose counter writes to which buffer. */
void aux_buffers_index(const struct aux_buffers *buffers, const struct counters *counters,
		       struct buffer *out);
