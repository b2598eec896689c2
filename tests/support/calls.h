/* The syscall tables by name, for tests whose subject is not a call's number. */
#pragma once

#include "support/check.h"
#include "syscalls/types.h"

static inline int32_t call_number(enum syscall_abi abi, const char *name)
{
	int32_t number = (int32_t)syscall_tables[abi].count;

	while (number--)
		if (syscall_find(abi, number) &&
		    !strcmp(syscall_find(abi, number)->name.text, name))
			break;
	cr_assert_geq(number, 0, "%s has no %s", syscall_tables[abi].abi, name);
	return number;
}
