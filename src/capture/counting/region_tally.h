/*
 * What one thread counted inside a function, from readings of its counters at entries and returns.
 *
 * Calls are told apart by the stack pointer, since not every entry has a return: longjmp skips
 * some, and the kernel reports none from more than 64 deep. A call that returns brings in all
 * that happened inside it. One that is left in another way brings in only the calls that returned
 * to it.
 */
#pragma once

#include "base/vector.h"

struct region_call {
	uint64_t stack;
	uint64_t abandoned; /* calls inside it that never returned, and that nothing covers yet */
	bool is_replaced;   /* another began at its depth: by a tail call, or after a longjmp */
};

/* All zeroes but for `width` is an empty tally. */
struct region_tally {
	size_t width; /* the numbers in a reading */
	VECTOR(struct region_call) calls;
	/* For each call, what had been counted outside the function by its entry. */
	VECTOR(uint64_t) starts;
	uint64_t *sums;
	uint64_t abandoned;  /* calls whose own counts are left out */
	uint64_t unfinished; /* outermost calls that are counted up to the end */
};

void region_tally_enter(struct region_tally *tally, uint64_t stack, const uint64_t *reading);
/* `stack` is at or above that of the call's entry, and below that of its caller's. */
void region_tally_return(struct region_tally *tally, uint64_t stack, const uint64_t *reading);
/* After a gap in the readings, nothing is known of the calls that were open. */
void region_tally_forget(struct region_tally *tally);
/* Closes the calls that are open, and returns the sums, which the tally owns. */
const uint64_t *region_tally_finish(struct region_tally *tally, const uint64_t *reading);
void region_tally_cleanup(struct region_tally *tally);
