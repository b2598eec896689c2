/*
 * The part of the kernel's BTF that one BPF object's CO-RE relocations can refer to.
 *
 * libbpf searches all of the kernel's 150,000 types once for each struct that the object reads,
 * which was the larger half of sonde's start-up. Given this extract instead, it searches a hundred.
 * Type ids in the extract are not the kernel's, so bpf_core_type_id_kernel() must not be used.
 */
#pragma once

#include <bpf/btf.h>

#include "base/common.h"

DEFINE_CLEANUP(btf, struct btf, btf__free)

/* Writes the extract to `fd`. Returns false, with errno set, on failure. */
bool kernel_types_extract(const struct btf *kernel, const struct btf *object, int fd);
