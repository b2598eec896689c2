/*
 * Closes fds on a thread of its own. Closing a probe waits for every CPU, which takes tens of
 * milliseconds: long enough for the rings that are still in use to overflow.
 */
#pragma once

#include <pthread.h>

#include "base/common.h"

/* All zeroes has nothing to close. It must not move. */
struct closer {
	bool is_running;
	int queue[2];
	pthread_t thread;
};

void closer_take(struct closer *closer, int fd);
/* Waits until all are closed. */
void closer_cleanup(struct closer *closer);
