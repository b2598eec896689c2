/* Structures as the running kernel's BTF lays them out: every member, by the kernel's name. */
#pragma once

#include "base/error.h"
#include "syscalls/value.h"

struct kernel_structs;

struct error *kernel_structs_load(struct kernel_structs **ret) MUST_CHECK;
void kernel_structs_free(struct kernel_structs *structs);
DEFINE_CLEANUP(kernel_structs, struct kernel_structs, kernel_structs_free)

/* Returns false, and puts nothing, unless the kernel has that struct, of the size of `bytes`. */
bool kernel_struct_decode(struct kernel_structs *structs, struct value_sink *sink,
			  const struct type *type, struct label name, struct bytes bytes);
