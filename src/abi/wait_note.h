/*
 * What was seen of a thread that left its CPU, or was woken. The kernel's switch records say when
 * a thread waits; notes say where, and for what. They are never stored.
 */
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	NOTE_PAGE_BYTES = 4096,
	NOTE_STACK_MOST = 128 << 10,
	NOTE_KERNEL_FRAMES = 64,
	NOTE_REGISTERS = 33,
	NOTE_JOINED_MOST = 256, /* threads that are searched for the one that is being joined */
	NOTE_RING_BYTES = 32 << 20,
};

enum note_kind {
	NOTE_PREEMPTED,
	NOTE_ASLEEP,
	NOTE_STOPPED,
	NOTE_WOKEN, /* its stack, if it has one, is the waker's */
};

struct wait_note {
	uint64_t time, until; /* it is true only if the thread did not run between these */
	uint32_t pid, tid, waker;
	uint8_t kind;
	uint8_t abi;	    /* of the call: an enum syscall_abi */
	uint16_t file_mode; /* if its first argument could be an open fd; or 0 */
	int32_t call;	    /* negative if it is in none */
	uint16_t kernel_frames;
	uint16_t register_abi; /* PERF_SAMPLE_REGS_ABI_NONE if it has no stack */
	uint64_t arguments[3];
	bool is_join; /* see wait_note_may_join() */
	char file_name[64];
	uint64_t register_mask, registers[NOTE_REGISTERS];
	uint64_t holes; /* a bit for each page of the stack that could not be read */
	uint32_t stack_start, stack_size; /* the first is how far into its page the stack begins */
	uint64_t words[];		  /* the kernel's frames, and then the stack */
};

/*
 * From glibc 2.43 on, a futex with these arguments joins a thread. So might one that waits for a
 * lock that processes share, and whoever takes the note tells the two apart by the address.
 */
static inline bool wait_note_may_join(const struct wait_note *note)
{
	return ((uint32_t)note->arguments[1] & ~FUTEX_CLOCK_REALTIME) == FUTEX_WAIT_BITSET &&
	       (uint32_t)note->arguments[2] == 2;
}

static inline uint64_t wait_note_size(const struct wait_note *note)
{
	return sizeof *note + note->kernel_frames * sizeof(uint64_t) + note->stack_size;
}
