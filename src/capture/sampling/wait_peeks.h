/*
 * Notes of waits without privilege: a thread that has left its CPU is looked at through /proc, if
 * it is still asleep by then. That gives no frame pointer, no time of waking and no waker.
 */
#pragma once

#include "abi/perf_record.h"
#include "capture/sampling/wait_notes.h"

/* Set the first two members; the rest starts as zero. */
struct wait_peeks {
	struct wait_notes *notes;
	int64_t clock_offset; /* as from system_clock_offset() */
	struct map threads;   /* by tid */
	id_list due;
	struct wait_note *draft;
	struct error *refusal; /* the first, or NULL */
};

/* To be shown each record as soon as it arrives. */
void wait_peeks_hear(struct wait_peeks *peeks, const struct perf_record *record);
/* Looks at the threads that were last heard of going to sleep, for a millisecond at most. */
void wait_peeks_serve(struct wait_peeks *peeks);
void wait_peeks_look(struct wait_peeks *peeks, uint32_t pid, uint32_t tid);
void wait_peeks_cleanup(struct wait_peeks *peeks);
