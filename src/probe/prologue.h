/*
 * For this folder alone: where a function's first instructions move the registers that it was
 * called with. That shows how it is really called, which DWARF need not record.
 */
#pragma once

#include "probe/value_place.h"

enum {
	NO_REGISTER = -1
};

/* A register, or the memory at a distance from one. Registers go by their DWARF numbers. */
struct cell {
	int base;
	bool in_memory;
	int64_t offset;
	int origin; /* the register whose first value it holds, or NO_REGISTER */
};

struct prologue {
	const struct abi *abi;
	VECTOR(struct cell) cells; /* those that were written */
};

/* Follows the code from `start` to `end`. False if it cannot be read, or it branches. */
bool prologue_follow(struct program *program, uint64_t start, uint64_t end, struct prologue *ret);
void prologue_cleanup(struct prologue *prologue);

/* What is at a place once the prologue has run. Its base is NO_REGISTER if it is no cell. */
struct cell prologue_cell(const struct prologue *prologue, const struct value_place *place);
