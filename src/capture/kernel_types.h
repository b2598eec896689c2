/*
 * The running kernel's BTF, read where it lies.
 *
 * libbpf copies all of its 150,000 types, and searches them once for each struct that an object
 * reads. That was the larger half of sonde's start-up.
 */
#pragma once

#include <bpf/btf.h>

#include "base/common.h"

DEFINE_CLEANUP(btf, struct btf, btf__free)

struct kernel_types;

/* Returns NULL, with errno set, on failure. */
struct kernel_types *kernel_types_open(void);
void kernel_types_free(struct kernel_types *types);
DEFINE_CLEANUP(kernel_types, struct kernel_types, kernel_types_free)

/* The id of a type, or -1. */
int kernel_type_find(const struct kernel_types *types, const char *name, int kind);
/* The value of a member of an enum, or -1. */
int kernel_constant_find(const struct kernel_types *types, const char *type, const char *name);

/*
 * Writes to `fd` the hundred or so types that the object's CO-RE relocations can refer to. Their
 * ids there are not the kernel's, so bpf_core_type_id_kernel() must not be used. Returns false,
 * with errno set, on failure.
 */
bool kernel_types_extract(const struct kernel_types *types, const struct btf *object, int fd);
