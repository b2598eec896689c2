/*
 * Paths on their way into a set. Adding one is a chain of cache misses that needs nothing else of
 * a profile's, so each full batch is added on another CPU, if there is one, while the next fills.
 */
#pragma once

#include <pthread.h>

#include "analysis/paths.h"

struct path_batch {
	VECTOR(struct queued_path) all;
	id_list steps;
};

/* All zeroes is an empty one. It must not move. */
struct path_queue {
	struct path_batch filling;
	bool has_any;
	bool is_busy;
	pthread_t thread;
	char apart[64]; /* so that the two CPUs write to no cache line in common */

	/* The thread's, while it is busy. */
	struct path_batch full;
	struct paths paths;
	char beyond[64];
};

/* As paths_add(), and in the same order. */
void path_queue_add(struct path_queue *queue, const uint32_t *steps, size_t length,
		    struct weight weight);
/* All that have been added. Valid until the next is. */
const struct paths *path_queue_settle(struct path_queue *queue);
void path_queue_cleanup(struct path_queue *queue);
