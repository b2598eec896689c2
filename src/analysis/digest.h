/* The few facts of a timeline that are worth reading first. Each list has its heaviest first. */
#pragma once

#include "analysis/timeline.h"

#define DIGEST_CALLERS 3
#define DIGEST_DEPTH 4

/* Callers, innermost first, and the part of a function's own time that came through them all. */
struct digest_path {
	uint64_t weight;
	size_t depth;
	const struct timeline_frame *frames[DIGEST_DEPTH];
};

struct digest_function {
	const struct timeline_frame *frame;
	uint64_t self, total;			    /* on a CPU */
	struct digest_path callers[DIGEST_CALLERS]; /* those that are not used have no depth */
};

typedef VECTOR(struct digest_function) digest_functions;

/* The threads that share a name. */
struct digest_threads {
	uint64_t elapsed, running, runnable, blocked;
	const struct timeline_thread *first;
	size_t count;
};

/* A function that a thread was in, where the program's own is preferred to its runtime's. */
struct digest_party {
	const char *thread;
	const struct timeline_frame *site; /* or NULL */
};

struct digest_wait {
	uint64_t weight;
	struct digest_party waiter;
	const struct timeline_frame *reason;
	struct digest_party waker; /* of most of that time; without a thread if none is known */
};

struct digest {
	const struct timeline *timeline;
	uint64_t running; /* the weight of all the time on CPUs */
	digest_functions functions;
	digest_functions python; /* a sample is the innermost Python function's own */
	size_t thread_count;
	VECTOR(struct digest_threads) threads;
	VECTOR(struct digest_wait) waits;
};

/* It borrows the timeline, and has at most `most` functions of each kind. */
void digest_make(struct digest *digest, const struct timeline *timeline, size_t most);
void digest_cleanup(struct digest *digest);

/* For digest_make(). */
void digest_find_threads(struct digest *digest);
void digest_find_waits(struct digest *digest);
