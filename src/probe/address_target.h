/*
 * For address filters alone: the code that one points into, which is a file's or the running
 * kernel's. A position is what the kernel takes: an offset in the file, or else an address.
 */
#pragma once

#include "binary/linkage.h"
#include "probe/address_syntax.h"
#include "probe/kernel_symbols.h"

struct region {
	uint64_t start, size; /* a symbol's size is 0 if nothing tells it */
	const char *module;   /* of a kernel symbol, where "" is the kernel's own; else NULL */
};

/* All zeroes is the running kernel, whose symbols are read when one is first asked for. */
struct address_target {
	char *path;
	struct object *object;
	function_symbols functions;
	struct kernel_symbols kernel;
};

/* `file` is a path, or the name of a program or library. */
struct error *address_target_open(struct address_target *target, const char *file) MUST_CHECK;
void address_target_cleanup(struct address_target *target);

/* What a symbol or "*" covers. */
struct error *address_target_find(struct address_target *target, const struct address_term *term,
				  struct region *ret) MUST_CHECK;

/* Fails unless the region could be code, all in one mapping. The kernel would cut it in silence. */
struct error *address_target_check(const struct address_target *target,
				   struct region region) MUST_CHECK;
