/*
 * Call stacks that the CPU kept in its last branch records (LBR).
 *
 * Its registers are a ring: a call takes the next one, and a return gives it back. So a deep stack
 * overwrites its own root. Stitching takes the lost calls from the thread's sample before, if both
 * samples hold the same call in the same register.
 */
#pragma once

#include "abi/perf_record.h"
#include "datafile/facts.h"

/* All zeroes stitches nothing, and takes the hardware to have the usual depth. */
struct lbr {
	uint32_t depth;
	bool stitches;
	struct map threads; /* by tid: the stack that each had last */
};

struct lbr_stack {
	struct branches calls; /* the innermost first */
	bool is_cut;
};

/* How many calls the recorded CPU keeps. */
uint32_t lbr_depth(const struct facts *facts);

/* Valid until the next call. To be stitched, a thread's samples must come in order. */
struct lbr_stack lbr_stack_of(struct lbr *lbr, const struct perf_record *sample);
void lbr_cleanup(struct lbr *lbr);
