/* Which syscalls the user asked for, in every ABI. All zeroes selects them all. */
#pragma once

#include "abi/copy_plan.h"
#include "base/error.h"
#include "syscalls/types.h"

struct selection {
	bool narrowed;
	bool left_out[ABI_COUNT][PLAN_CALLS + 1]; /* the last stands for every higher number */
};

/*
 * Applies a list of names, globs and %classes. Each adds to what earlier ones chose. From a `!` on
 * they take away: from every call, if nothing was chosen before.
 */
struct error *selection_parse(struct selection *selection, const char *text) MUST_CHECK;

static inline bool selection_has(const struct selection *selection, enum syscall_abi abi,
				 uint32_t number)
{
	return !selection->left_out[abi][MIN(number, PLAN_CALLS)];
}

bool selection_is_empty(const struct selection *selection, enum syscall_abi abi);
