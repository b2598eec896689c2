/*
 * Reads Python's frames from outside, with the right to ptrace and without BPF. The thread is not
 * stopped, so a reading tells of a moment shortly after a sample, and not of the sample's own.
 */
#pragma once

#include "capture/sampling/python_probe.h"

struct python_remote;

/* What is kept between readings of one thread. All but `tid` starts as zero. */
struct python_thread {
	uint32_t tid, own_tid;
	uint64_t state, tried_at;
};

/* `clock_offset` is that of system_clock_offset(). */
struct python_remote *python_remote_new(struct python_sink sink, int64_t clock_offset);
void python_remote_free(struct python_remote *remote);
DEFINE_CLEANUP(python_remote, struct python_remote, python_remote_free)

/*
 * The reading dates from `since`, or with 0 from now. There is none for a thread that has ended or
 * is running no Python, and that is no error.
 */
struct error *python_remote_read(struct python_remote *remote, const struct python_runtime *runtime,
				 uint32_t pid, struct python_thread *thread,
				 uint64_t since) MUST_CHECK;
