/*
 * Reads kernel objects that the verifier cannot see a typed path to.
 *
 * With return mitigations a helper call costs as much as fifty loads, so the program is built
 * twice. From Linux 6.2 on, bpf_rdonly_cast() turns an address into a pointer that plain loads may
 * follow. For 6.1, each read calls a helper. Either way, a bad address reads as zero.
 */
#pragma once

#include "capture/bpf/maps.h"

#if DIRECT_READS

static void *(*const kernel_cast)(const void *object, uint32_t type) = (void *)FUNCTION_CAST;

#define CAST(type, address) ((struct type *)kernel_cast((void *)(address), config.type_ids.type))
#define PEEK(object, member) ((object)->member)

#else

#define CAST(type, address) ((struct type *)(address))
#define PEEK(object, member) BPF_CORE_READ(object, member)

#endif

static __always_inline uint64_t peek_word(const void *address)
{
	uint64_t word;

	if (DIRECT_READS)
		return CAST(words, address)->first;
	bpf_probe_read_kernel(&word, sizeof word, address);
	return word;
}
