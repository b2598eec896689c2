/*
 * Stacks that have been unwound, each with the few words that decided it. A program makes most of
 * its syscalls from the same few stacks, and to check those words is far quicker than to unwind.
 */
#pragma once

#include "stack/registers.h"
#include "stack/stack.h"

/* Where an unwinding starts from. */
struct trailhead {
	uint64_t version; /* of the machine */
	uint32_t pid;
	const struct register_file *file;
	const struct registers *registers;
	const struct stack_copy *stack;
};

struct trail;
struct trails;

struct trails *trails_new(void);
void trails_free(struct trails *trails);
DEFINE_CLEANUP(trails, struct trails, trails_free)

/* The whole stack that unwinding would give, until the next call; or one of no frames. */
struct stack trails_recall(const struct trails *trails, const struct trailhead *head);

/* To keep a stack: begin, note each step before it is taken, and end if the root is reached. */
struct trail *trail_begin(struct trails *trails, const struct trailhead *head);
/* Returns NULL if the stack is not one to keep. */
struct trail *trail_note(struct trail *trail, const struct rule *rule,
			 const struct registers *registers, const struct stack_copy *stack);
void trail_end(struct trail *trail, struct stack stack);
