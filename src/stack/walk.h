/* A sample's stack: from its callchain, its branches, and its copy of the user's stack. */
#pragma once

#include "binary/cfi.h"
#include "machine/machine.h"
#include "stack/place.h"

struct frame {
	uint64_t address;
	const struct place *place;
	bool unwound;	     /* and not taken from a callchain */
	uint16_t iterations; /* at a branch's source: of the loop that was folded away there */
	uint32_t iteration_cycles;		/* of them all */
	uint64_t sp;				/* if it was unwound */
	const struct perf_branch_entry *branch; /* that it is an end of, in a history; or NULL */
};

/* Why a stack does not reach its root. Files hold these values, so new ones go last. */
enum cut {
	CUT_NONE,
	CUT_TOO_DEEP,	    /* it is longer than the copy */
	CUT_UNTOUCHED_PAGE, /* the kernel's copy stopped at a page that was not there */
	CUT_NO_RULE,	    /* code without unwind information */
	CUT_NO_BINARY,
	CUT_BROKEN,
	CUT_OTHER_STACK,
	CUT_NOT_DELIVERED,    /* a deferred callchain */
	CUT_NO_FRAME_POINTER, /* in a JIT's code */
	CUT_LBR_FULL,
	CUT_COUNT,
};

/* Leaf first. It always has the sample's own place. */
struct stack {
	const struct frame *frames;
	size_t count;
	enum cut cut;
	const struct registers *registers; /* of each unwound frame, if the walker keeps them */
};

/* A callchain that sonde stores ends with CUT_MARK + the cause, if it was cut. */
#define CUT_MARK UINT64_C(0xdead0c00)

/* To follow "because". */
const char *cut_reason(enum cut cut);
/* One word, for JSON. NULL for CUT_NONE. */
const char *cut_name(enum cut cut);

struct walker;

/* `arch` is as uname(2) has it, or NULL. The machine and the places are borrowed. */
struct walker *walker_new(struct machine *machine, struct places *places, const char *arch);
void walker_free(struct walker *walker);
DEFINE_CLEANUP(walker, struct walker, walker_free)

struct branch_use {
	bool stitches;	 /* LBR call stacks */
	bool as_history; /* any other branches are the stack's first frames */
	const struct facts *facts;
};

/* LBR call stacks are used without this too, unstitched, and as if the CPU were a recent one. */
void walker_use_branches(struct walker *walker, struct branch_use use);
void walker_keep_registers(struct walker *walker);

/* The user registers that unwinding needs, as a mask for the attr; 0 if `arch` is not known. */
uint64_t walker_register_mask(const char *arch);

/* Where the sample was taken. Quicker than its whole stack. */
struct frame walker_leaf(struct walker *walker, const struct perf_record *sample);
/* Either end of one of the sample's branches, which may lie in the kernel or out of it. */
struct frame walker_branch_end(struct walker *walker, const struct perf_record *sample,
			       uint64_t address);
/* Valid until the next call. */
struct stack walker_stack(struct walker *walker, const struct perf_record *sample);
