/* What the processor said of the branches at one frame of a branch history, summed. */
#pragma once

#include "stack/walk.h"

/* Of one frame. All zeroes for one that is no end of a branch. */
struct branch_note {
	uint32_t iterations, iteration_cycles;
	uint16_t cycles;
	bool is_source : 1, is_target : 1, predicted : 1, mispredicted : 1, aborted : 1;
};

struct branch_tally {
	uint64_t sources, cycles, iterations, iteration_cycles; /* where it was a branch's source */
	uint64_t targets, predicted, mispredicted, aborted;	/* and where it was a target */
};

struct branch_note branch_note_of(const struct frame *frame);
void branch_tally_add(struct branch_tally *tally, struct branch_note note);
