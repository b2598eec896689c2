/* Watches over the command of a live run, and the user's patience, to tell when the run is over. */
#pragma once

#include <poll.h>

#include "capture/child.h"

#define NEVER UINT64_MAX
/* How long an interrupted command is watched while it ends. */
#define GRACE (500 * MILLISECOND)

struct vigil {
	struct child *child; /* which has no pid if there is no command */
	const char *work;    /* "trace", "recording" or "counting" */
	uint64_t stop_at;    /* NEVER until an interrupt comes */
	uint64_t explain_at;
};

static inline struct vigil vigil_of(struct child *child, const char *work)
{
	return (struct vigil){ child, work, NEVER };
}

/* What is ready once the command may have ended. */
struct pollfd vigil_pollfd(const struct vigil *vigil);

/* Passes an interrupt on to a command that runs, which then has `grace` in which to end. */
bool vigil_is_interrupted(struct vigil *vigil, uint64_t grace);

/* For a run that goes on after the command has ended. After a while it says why, once. */
void vigil_explain_descendants(struct vigil *vigil);

/*
 * The end of the work, which may have failed with `error`. It can end before the command, which is
 * never killed for that. The status is the command's, if nothing failed.
 */
struct error *vigil_end(struct vigil *vigil, struct error *error, int *status) MUST_CHECK;
