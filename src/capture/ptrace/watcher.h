/*
 * The thread that holds the tracees, and answers their stops.
 *
 * It does nothing else, so that no tracee waits while a line is printed or a stack is unwound. When
 * it ends, the kernel lets go of the tracees just as if sonde had died: none is woken, none loses a
 * signal, and one that job control has stopped stays so.
 */
#pragma once

#include <pthread.h>

#include "capture/ptrace/tracee.h"

enum watcher_stage {
	WATCHER_NEW,
	WATCHER_ATTACHED,
	WATCHER_TRACING,
	WATCHER_GONE, /* it was asked to go, or has no tracees left */
};

struct watcher {
	pthread_t thread;
	bool runs;
	int bell; /* an eventfd, which rings when the reader should not wait for its timer */

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	enum watcher_stage asked, reached;
	struct error *refusal;
	struct tracing tracing;
	uint64_t most_bytes; /* of records; past this, the tracees wait for the reader */
	bool command_ended;
	int command_status;
};

/* Returns once it has attached. `tracing` and `most_bytes` are set, and the rest is zero. */
struct error *watcher_start(struct watcher *watcher) MUST_CHECK;
/* Returns once it is there. */
void watcher_advance(struct watcher *watcher, enum watcher_stage stage);
/* Gives the records so far in exchange for a buffer that has been read. */
void watcher_exchange(struct watcher *watcher, struct buffer *records);
void watcher_cleanup(struct watcher *watcher);
