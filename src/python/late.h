/*
 * Finds the Python frames of a sample among readings that were taken at other moments.
 *
 * The sample holds none of those frames. But each call of the interpreter's loop keeps the address
 * of the frame that it is executing, and of its next instruction, and the sample holds those.
 */
#pragma once

#include "binary/cfi.h"
#include "python/readings.h"

/*
 * Most builds keep the frame's address in a register, and there a copy on the stack may be stale.
 * Some keep it only on the stack. The matches tell which kind a build is. It starts as zero.
 */
struct habit {
	uint64_t matches, from_stack;
};

/* What a sample shows of one call of the loop. */
struct witness {
	uint64_t time;
	struct stack_copy locals; /* its frame on the native stack */
	size_t count;
	uint64_t live[REGISTER_LIMIT + 64]; /* its registers, and those that it has spilled */
};

/*
 * From the nearest reading that has the same code in the same frame: that frame and its callers.
 * *ret_instruction is the sample's own. False if there is none.
 */
bool late_match(const struct python_history *history, const struct witness *witness,
		struct habit *habit, struct run *ret, uint64_t *ret_instruction);

/* Whether a reading next to the sample has a call of the loop in that frame. */
bool late_is_anchored(const struct python_history *history, const struct witness *witness);

/* Failing a match: the outer frames, if any, that stood still in all readings around the sample. */
struct run late_settled(const struct python_history *history, const struct witness *witness);
