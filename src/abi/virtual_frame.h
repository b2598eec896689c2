/*
 * Frames that are no machine code: an interpreter's, and the reason for a wait.
 *
 * In a callchain each is an address that no CPU accepts. A KSYMBOL record gives it its name before
 * its first use, so perf names it too, and a pipe or an unfinished file has all that it needs.
 */
#pragma once

#include "base/common.h"

#define VIRTUAL_FIRST UINT64_C(0xdead100000000000)
#define VIRTUAL_STEP 16

/* Files hold these values, so new ones go last. */
enum virtual_kind {
	VIRTUAL_PYTHON,
	VIRTUAL_BLOCKED,
	VIRTUAL_RUNNABLE,
	VIRTUAL_UNSAMPLED,
};

struct virtual_frame {
	enum virtual_kind kind;
	const char *name;
	const char *file; /* stands for its binary too */
	uint32_t line;	  /* or 0 */
};

static inline bool address_is_virtual(uint64_t address)
{
	return address - VIRTUAL_FIRST < (uint64_t)VIRTUAL_STEP << 32;
}
