/* One event, open in the kernel for one CPU, and for one thread, one cgroup or everyone. */
#pragma once

#include <sys/types.h>

#include "abi/perf_event.h"
#include "host/perf_support.h"

struct counter {
	struct perf_event *event;
	uint32_t cpu;
	pid_t tid; /* -1 for everyone, and 0 for sonde itself */
	int fd;
	bool may_be_absent; /* so the reason for ENOENT, which takes time to find, is not sought */
};

/* What had to be given up, for the user to be told. */
struct concessions {
	bool kernel;	      /* only user space is observed */
	bool inheritance;     /* new threads and processes are not */
	bool grouping;	      /* a weak group was split */
	size_t threads;	      /* of a user's, so many could not be observed */
	uint64_t frequency;   /* the rate that a higher one was lowered to, or 0 */
	uint64_t ring_size;   /* the size that a larger one was lowered to, or 0 */
	uint64_t aux_size;    /* likewise for the buffers of a hardware trace */
	uint32_t stack_bytes; /* the length that copies of stacks were lowered to, or 0 */
};

/*
 * Sets the counter's fd. `group` and `cgroup` are fds, or -1. With `concessions`, an attr that the
 * kernel refuses is weakened until it is taken, if that can be done; so give them only for an
 * event's first counter. The error's cause is the kernel's errno.
 */
struct error *counter_open(struct counter *counter, int group, int cgroup,
			   struct concessions *concessions) MUST_CHECK;

/* A PMU may be listed, and yet have no counter, or no interrupt to sample with. */
bool counter_refuses_cycles(void);

/* How many of its records, and of those who inherited it, found their ring full. */
uint64_t counter_lost(const struct counter *counter);
