/* A sample's stack: from its callchain, its branches, and its copy of the user's stack. */
#pragma once

#include "machine/machine.h"
#include "stack/stack.h"

struct walker;

/* `arch` is as uname(2) has it, or NULL. The machine and the places are borrowed. */
struct walker *walker_new(struct machine *machine, struct places *places, const char *arch);
void walker_free(struct walker *walker);
DEFINE_CLEANUP(walker, struct walker, walker_free)

struct branch_use {
	bool stitches;	 /* LBR call stacks */
	bool as_history; /* any other branches are the stack's first frames */
	const struct facts *facts;
};

/* LBR call stacks are used without this too, unstitched, and as if the CPU were a recent one. */
void walker_use_branches(struct walker *walker, struct branch_use use);
void walker_keep_registers(struct walker *walker);
/* For samples that often have the same stack, as those of syscalls do. */
void walker_keep_trails(struct walker *walker);

/* The user registers that unwinding needs, as a mask for the attr; 0 if `arch` is not known. */
uint64_t walker_register_mask(const char *arch);

/* Where the sample was taken. Quicker than its whole stack. */
struct frame walker_leaf(struct walker *walker, const struct perf_record *sample);
/* Either end of one of the sample's branches, which may lie in the kernel or out of it. */
struct frame walker_branch_end(struct walker *walker, const struct perf_record *sample,
			       uint64_t address);
/* Valid until the next call. */
struct stack walker_stack(struct walker *walker, const struct perf_record *sample);
