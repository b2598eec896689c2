/* Notes that wait their turn, in time order. All zeroes is an empty queue. */
#pragma once

#include "abi/wait_note.h"
#include "base/vector.h"

struct wait_notes {
	VECTOR(struct wait_note *) held;
	size_t first, bytes;
	/* If set, it sees each note that was taken from outside, and may put off its `until`. */
	void (*complete)(void *context, struct wait_note *note);
	void *context;
};

/* Keeps a copy, unless too many are waiting. A hole in its stack becomes ones: no address. */
void wait_notes_add(struct wait_notes *notes, const struct wait_note *note);
/* Whether one is later than `time`, so that all that were taken before it must have come. */
bool wait_notes_reach(const struct wait_notes *notes, uint64_t time);
/* The oldest, which the caller frees; NULL if none is as old as `until`. */
struct wait_note *wait_notes_take(struct wait_notes *notes, uint64_t until);
void wait_notes_cleanup(struct wait_notes *notes);
