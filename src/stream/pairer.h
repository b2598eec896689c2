/*
 * Makes a trace's records from samples of raw_syscalls, and from what perf tells of threads.
 *
 * An entry is paired with an exit only if nothing can have come between them. Otherwise each is
 * told alone: as a call that blocks, and as one that began unseen.
 */
#pragma once

#include "stream/raw_call.h"
#include "syscalls/selection.h"

/* What it points to is borrowed. */
struct pairer_setup {
	struct raw_formats formats;
	const struct selection *selection;
	uint64_t least_duration; /* a call is not said to block any sooner */
	bool kernel_frames;
	uint32_t own_pid; /* whose calls are left out; or 0 */

	/* A thread's name, as of the records before the one that is being taken. */
	const char *(*comm_of)(void *context, uint32_t tid);
	void *context;
};

struct pairer;

struct pairer *pairer_new(struct pairer_setup setup);
void pairer_free(struct pairer *pairer);
DEFINE_CLEANUP(pairer, struct pairer, pairer_free)

/* To be given every record, in time order. Fails on a sample that is too short. */
struct error *pairer_take(struct pairer *pairer, const struct perf_record *record) MUST_CHECK;
/* Says that every record up to a time has been given. */
void pairer_advance(struct pairer *pairer, uint64_t time);
/* Says that samples may be missing here, or that there are no more. */
void pairer_break(struct pairer *pairer);

/* What has come of all that, or NULL. It stays valid until any other call. */
const struct record *pairer_next(struct pairer *pairer);
/* When the first selected event began, or 0. */
uint64_t pairer_first_time(const struct pairer *pairer);
