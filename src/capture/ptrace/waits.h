/*
 * For this folder alone: waiting for tracees to stop, in a time that does not grow with their
 * number. Only the thread that attached may wait.
 */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/vector.h"

struct stop {
	pid_t tid;
	int status;
};

/* A tracee that has run of late, and so may well stop next. */
struct likely {
	pid_t tid;    /* or 0, once it has stopped or gone */
	unsigned age; /* in gatherings */
};

/* Zeroed, it is ready. */
struct waits {
	VECTOR(struct stop) stops; /* of the last gathering */
	VECTOR(struct likely) likely;
	bool come_quickly;
	uint64_t spins_from, search_due;
};

/*
 * Sleeps until there are stops, or a signal comes. Returns false if there are no tracees. The keys
 * of `tracees` are their tids, as far as those are known.
 */
bool waits_gather(struct waits *waits, const struct map *tracees);
void waits_cleanup(struct waits *waits);
