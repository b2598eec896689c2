/* What the stack copier's BPF program and its reader agree on. */
#pragma once

#include <stdint.h>

enum {
	STACK_PAGE_BYTES = 4096,
	STACK_BYTES_MOST = 256 << 10,
	STACK_RING_BYTES = 16 << 20,
	STACK_TOPS = 256,
};

/* Where the frames of the main thread ended, in every sample since then whose sp has this slot. */
struct stack_top {
	uint64_t address, since;
};

static inline uint32_t stack_top_slot(uint64_t sp)
{
	return (sp >> 20) % STACK_TOPS;
}

/* A sample's pages come together, each with the same first three members. */
struct stack_page {
	uint64_t time; /* of the sample, or very nearly */
	uint64_t sp, ip;
	uint64_t address;
	uint8_t bytes[STACK_PAGE_BYTES];
};
