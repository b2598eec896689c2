/* The names of calls, errors and signals. */
#pragma once

#include "syscalls/types.h"

/* Room for a name that has to be made up. */
struct name_space {
	char text[32];
};

/* "openat", or "syscall_999". */
struct label syscall_name(enum syscall_abi abi, int32_t number, struct name_space *space);

/* NULL if the table has no such call. */
const struct syscall *syscall_named(const struct syscall_table *table, const char *name);

/* The native one of an architecture, as uname(2) names it. NULL if that is NULL, or unknown. */
const struct syscall_table *syscall_table_for(const char *arch);

/* "ENOENT", or "E531". */
const char *errno_name(int error, struct name_space *space);
const char *errno_meaning(int error);

/* "SIGINT", or "SIG34". */
const char *signal_name(enum syscall_abi abi, int signal, struct name_space *space);

/* NULL if the number has no name in that enum. */
const struct constant *constant_find(const struct type *type, uint64_t number);
