/*
 * What a tracer must copy for each syscall. The spec is compiled into steps, and one small
 * interpreter in the BPF program runs them.
 *
 * A step works on a parent: at first the call's arguments, later each element of something that
 * an earlier step copied. Steps are chained by index, and index 0 ends a chain.
 */
#pragma once

#include <stdint.h>

enum {
	PLAN_CALLS = 512,  /* numbers from here up share the last entry of an ABI's row */
	PLAN_STEPS = 2048, /* a power of two */
	PATH_BYTES = 4096, /* the kernel's longest path, with its NUL */
	SHORT_READ = 32,
	LEAST_PIECE_LIMIT = 2 * PATH_BYTES,
};

enum copy_action {
	COPY_FILE,   /* name the fd in `value` */
	COPY_STRING, /* up to `most` bytes at the address in `value` */
	COPY_ARRAY,  /* `count` elements at the address in `value` */
	COPY_VECTOR, /* pointers at the address in `value`, up to a NULL */
};

enum copy_flag {
	COPY_IF_SUCCEEDED = 1 << 0,
	COPY_IF_INTERRUPTED = 1 << 1,
	COPY_IF_GUARD = 1 << 2,	      /* (guard & guard_mask) == guard_value */
	COPY_COUNT_INDIRECT = 1 << 3, /* `count` holds the address of a 32-bit count */
	COPY_COUNT_BITS = 1 << 4,     /* `count` is in bits */
	COPY_UP_TO_RESULT = 1 << 5,   /* the call's result bounds the count */
	COPY_NULL_ENDS = 1 << 6,      /* a NULL `value` is the end of the parent's elements */
};

/* A number within the parent. A width of 0 means that there is none. */
struct copy_field {
	uint8_t offset;
	uint8_t width;
};

struct copy_step {
	uint8_t action;
	uint8_t flags;
	uint16_t next;
	uint16_t children; /* the chain to run on each element */
	uint16_t element_size;
	struct copy_field value;
	struct copy_field count; /* without one, the count is `most` */
	struct copy_field guard;
	uint32_t guard_mask, guard_value;
	uint32_t most; /* elements */
};

/* Plans so common that the BPF program knows them by heart. The fd is the first argument. */
enum copy_shortcut {
	SHORTCUT_NONE,
	SHORTCUT_FILE,	 /* the fd, and no other input */
	SHORTCUT_WRITES, /* the fd, a buffer that is given, and its size */
	SHORTCUT_READS,	 /* the fd, a buffer that is filled, and its size */
};

struct call_plan {
	uint8_t selected;
	uint8_t executes;     /* execve or execveat */
	uint8_t exits;	      /* exit or exit_group */
	uint8_t ends_handler; /* sigreturn or rt_sigreturn */
	uint8_t shortcut;
	uint16_t on_entry;
	uint16_t on_return;
};

struct copy_plan {
	struct call_plan calls[2][PLAN_CALLS + 1]; /* the native ABI, then the 32-bit one */
	struct copy_step steps[PLAN_STEPS];
	uint32_t longest_piece;
	uint32_t shortcut_bytes; /* how much of its buffer a shortcut copies */
};
