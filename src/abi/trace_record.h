/*
 * The records of a syscall trace, as a source hands them to the stream.
 *
 * A call's record stands alone: it carries copies of the memory that its arguments point to, and
 * the names that its fds had. Nothing has to be remembered from earlier records, so a loss or a
 * filter cannot make a later record wrong. The BPF program includes this file too.
 */
#pragma once

#include <stdint.h>

enum syscall_abi {
	ABI_X86_64,
	ABI_I386,
	ABI_ARM64,
	ABI_ARM,     /* has no table: its calls are shown by number */
	ABI_UNKNOWN, /* nor has this, which stands for any other */
	ABI_COUNT,
};

enum record_kind {
	RECORD_CALL,	/* struct call_record: a call has ended */
	RECORD_BLOCKED, /* struct call_record: a call is taking its time */
	RECORD_INPUTS,	/* struct call_record: pieces that could not wait for the call's end */
	RECORD_SIGNAL,	/* struct signal_record */
	RECORD_EXIT,	/* struct exit_record */
	RECORD_TALLIES, /* struct tally_record */
	RECORD_LOSS,	/* struct loss_record */
	RECORD_PERF,	/* struct perf_envelope (abi/source.h), which never leaves sonde's memory */
	RECORD_FUNCTION, /* struct function_call (analysis/function_calls.h); nor does this */
};

enum record_flag {
	CALL_UNTIMED = 1 << 0,	   /* it began before the trace, which `time` is the start of */
	CALL_NO_RETURN = 1 << 1,   /* the thread ended in it */
	CALL_RESTARTED = 1 << 2,   /* it takes up `resumes`, which a signal interrupted */
	CALL_SPLIT = 1 << 3,	   /* its first pieces went ahead in a RECORD_INPUTS */
	CALL_FAULTED = 1 << 4,	   /* some input was not resident at entry */
	CALL_EXECED = 1 << 5,	   /* it replaced the address space */
	CALL_EXEC_SCRIPT = 1 << 6, /* ...with an interpreter, which changed argv */
	CALL_EXEC_BY_FD = 1 << 7,  /* ...and the kernel named the file /dev/fd/N/... */
	CALL_FULL = 1 << 8,	   /* some pieces did not fit in the record */
	EXIT_UNSELECTED = 1 << 9,  /* only tells that the thread is gone */
	EXIT_SUPERSEDED = 1 << 10, /* another thread is executing a program, and takes this id */
	CALL_UNMEASURED = 1 << 11, /* seccomp refused it, unseen, so `time` is when it ended */
	CALL_HAS_STACK = 1 << 12,  /* this record's own pieces hold the thread's stack */
	/* It lacks a call's arguments; a siginfo past si_code; or all of a status but a signal. */
	RECORD_PARTIAL = 1 << 15,
};

enum {
	COMM_SIZE = 16,
	CALLCHAIN_MOST = 1024, /* words; one that has so many was cut */
};

struct record {
	uint32_t size; /* of the whole record; a multiple of 8 */
	uint8_t kind;
	uint8_t abi;
	uint16_t flags;
	uint64_t time; /* CLOCK_MONOTONIC; for a call, its start */
	uint32_t pid, tid;
	uint32_t cpu;
	uint32_t lost; /* the low bits of the source's count of lost calls, when this was sent */
	char comm[COMM_SIZE];
};

/* Pieces follow it. */
struct call_record {
	struct record head;
	uint64_t duration; /* for RECORD_BLOCKED, so far */
	int64_t result;
	int32_t number;
	int32_t resumes;
	union { /* in the ABI's own words, so that a 64-bit argument of a 32-bit call is whole */
		uint64_t wide[6];
		uint32_t narrow[6];
		uint8_t bytes[48];
	} arguments;
};

enum piece_kind {
	PIECE_MEMORY,
	PIECE_PATH,	    /* a file's names, leaf first, each followed by '/' */
	PIECE_DELETED_PATH, /* the same, of a file that has been unlinked */
	PIECE_PSEUDO_FILE,  /* struct pseudo_file */
	PIECE_EXEC_NAME,    /* the file name on the stack of the new program */
	PIECE_EXEC_ARGV,    /* its arguments, each ended by a NUL */
	PIECE_CALLCHAIN,    /* words, as in a perf sample's */
	PIECE_REGISTERS,    /* the user's, as in a perf sample's: its ABI, then `key`'s registers */
	PIECE_STACK,	    /* from the stack pointer; `key` bytes were wanted */
	PIECE_CGROUP,	    /* empty: `key` is the id of the thread's cgroup */
	PIECE_LINK,	    /* a file's name, as its link in /proc has it */
};

enum piece_moment {
	MOMENT_ENTRY,
	MOMENT_RETRY, /* an input that was read again later */
	MOMENT_RETURN,
};

/* Its bytes follow it, padded to a multiple of 8. */
struct piece {
	uint64_t key; /* an address or an fd */
	uint32_t size;
	uint8_t kind;
	uint8_t moment;
	uint16_t unused;
};

#define PIECE_SPAN(size) (sizeof(struct piece) + (((size) + 7) & ~7UL))

/* A pipe, a socket or the like. Its name in its filesystem follows. */
struct pseudo_file {
	uint64_t inode;
	uint64_t magic;
};

struct signal_record {
	struct record head;
	uint8_t info[48]; /* the part of siginfo_t that the kernel fills */
};

struct exit_record {
	struct record head;
	uint64_t status; /* as from wait() */
};

/* Calls of one thread with the same number and errno, and perhaps the same bucket (abi/bucket.h).
 */
struct tally {
	int32_t number;
	uint16_t abi;
	uint16_t error;
	uint64_t count; /* 0 in a tally that is not in use */
	uint64_t total, least, most;
	uint64_t squares; /* meaningless if `count` is 1, when it may have overflowed */
};

/* Tallies follow it. */
struct tally_record {
	struct record head;
	uint64_t cgroup; /* the id of the one that they were made in, or 0 if that was not noted */
};

struct loss_record {
	struct record head;
	uint64_t calls;
	uint64_t others;  /* signals and exits */
	uint64_t samples; /* whatever perf events would have sent */
};

/* The time that gives a record its place among others. 0 if any place will do. */
static inline uint64_t record_place(const struct record *record)
{
	int has_lasted = record->kind == RECORD_CALL || record->kind == RECORD_BLOCKED;

	return record->time + (has_lasted ? ((const struct call_record *)record)->duration : 0);
}

/* What a call returns to the kernel itself when a signal interrupts it. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOINTR = 513,
	ERESTARTNOHAND = 514,
	ERESTART_RESTARTBLOCK = 516,
	ERRNO_MAX = 4095,
};

static inline int result_is_error(int64_t result)
{
	return result < 0 && result >= -ERRNO_MAX;
}

static inline int result_is_restart(int64_t result)
{
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK && result != -515;
}
