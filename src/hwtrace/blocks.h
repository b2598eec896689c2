/*
 * The x86 code that a process has mapped, as runs of instructions that end at a branch. Each is
 * decoded once. The code is that of the very build that was recorded, or there is none.
 */
#pragma once

#include "machine/machine.h"

enum block_end {
	BLOCK_FALLS, /* into the next: it is long enough, or the code stops */
	BLOCK_DIRECT,
	BLOCK_CONDITIONAL,
	BLOCK_INDIRECT,
	BLOCK_RETURN, /* a near one, which the trace may give as one bit */
};

/* It lives as long as the blocks do, and is the same wherever it is mapped. */
struct block {
	enum block_end end;
	uint32_t flags;	  /* traced ones, of the branch at its end */
	int32_t distance; /* of a direct or conditional branch's target, from the block's end */
	bool is_stacked;  /* it ends in a call that the CPU remembers for a return */
	uint8_t count, size;
	uint8_t starts[]; /* of each instruction, and its size; then the code */
};

static inline struct bytes block_instruction(const struct block *block, unsigned index)
{
	return (struct bytes){ block->starts + block->count + 1 + block->starts[index],
			       block->starts[index + 1] - block->starts[index] };
}

struct blocks;

/* The machine is borrowed. */
struct error *blocks_open(struct machine *machine, struct blocks **ret) MUST_CHECK;
void blocks_free(struct blocks *blocks);
DEFINE_CLEANUP(blocks, struct blocks, blocks_free)

/* Call it when a mapping may have changed. */
void blocks_doubt(struct blocks *blocks);

/* `width` is 16, 32 or 64. NULL if the code is not at hand, or is no instruction. */
const struct block *blocks_find(struct blocks *blocks, uint32_t pid, uint64_t ip, unsigned width);

static inline bool ip_is_kernels(uint64_t ip)
{
	return ip >> 63;
}
