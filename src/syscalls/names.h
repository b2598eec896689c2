/* The names of calls, errors and signals. */
#pragma once

#include "syscalls/types.h"

/* Room for a name that has to be made up. */
struct name_space {
	char text[32];
};

/* "openat", or "syscall_999". */
struct label syscall_name(enum syscall_abi abi, int32_t number, struct name_space *space);

/* "ENOENT", or "E531". */
const char *errno_name(int error, struct name_space *space);
const char *errno_meaning(int error);

/* "SIGINT", or "SIG34". */
const char *signal_name(enum syscall_abi abi, int signal, struct name_space *space);

/* NULL if the number has no name in that enum. */
const struct constant *constant_find(const struct type *type, uint64_t number);
