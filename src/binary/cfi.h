/* One step up a stack, by an object's call frame information. Rules are cached by address. */
#pragma once

#include "binary/object.h"

enum {
	REGISTER_LIMIT = 32
};

struct registers {
	uint64_t pc;
	uint64_t values[REGISTER_LIMIT]; /* by their DWARF numbers */
	uint32_t known;			 /* a bit for each */
	bool interrupted; /* `pc` is the next instruction to run, and not a return address */
};

/* A copy of the top of a stack. */
struct stack_copy {
	uint64_t start;
	struct bytes bytes;
};

enum step {
	STEP_TAKEN,
	STEP_ROOT,	/* the frame says that it has no caller */
	STEP_NO_RULE,	/* nothing describes this address */
	STEP_PAST_COPY, /* the caller's frame is not in the copy */
	STEP_BROKEN,	/* the rule needs a register that is not known, or cannot be followed */
};

/*
 * `address` is the object's own for `pc`, less one unless it was interrupted. The registers become
 * the caller's if the step is taken, and are left alone if not. x86-64, i386 and arm64 are known.
 */
enum step cfi_step(struct object *object, uint64_t address, const struct stack_copy *stack,
		   struct registers *registers);
