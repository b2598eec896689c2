/* The way that a thread came to a sample: its last branches, with each loop gone round once. */
#pragma once

#include "abi/perf_record.h"

struct folded_branch {
	const struct perf_branch_entry *branch; /* in the sample */
	/* If it is the newest of a loop: the rounds that are left out, and their cycles. */
	uint32_t iterations, iteration_cycles;
};

struct branch_history {
	VECTOR(struct folded_branch) branches; /* the newest first */
};

/* Replaces what it held. */
void branch_history_fill(struct branch_history *history, struct branches branches);

/* Whether the branch is the call that will return to that address. */
bool branch_returns_to(const struct perf_branch_entry *branch, uint64_t address);
