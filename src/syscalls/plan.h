/* Compiles the types of calls into the steps that copy what their decoding will need. */
#pragma once

#include "abi/copy_plan.h"
#include "syscalls/selection.h"

enum {
	STRING_LIMIT_DEFAULT = 32,
	STRING_LIMIT_MAX = 65536,
	ARRAY_LIMIT = 32,      /* elements, unless the string limit is higher... */
	ARRAY_LIMIT_MAX = 256, /* ...up to this */
	ARGV_LIMIT = 512,
};

/* `abis` are the native one and the 32-bit one. `plan` starts zeroed. */
struct error *plan_build(const struct selection *selection, const enum syscall_abi abis[2],
			 size_t string_limit, struct copy_plan *plan) MUST_CHECK;

/* The size of what a pointer's count counts, and the most of them that are copied. */
size_t pointer_unit(const struct type *pointer);
size_t pointer_limit(const struct type *pointer, size_t string_limit);
