/* A stack, as the walker makes it and all else reads it; and why one may be cut short. */
#pragma once

#include "binary/cfi.h"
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
