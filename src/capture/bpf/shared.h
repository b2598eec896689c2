/* What the BPF program and its loader both see. */
#pragma once

#include "abi/copy_plan.h"
#include "abi/trace_record.h"

enum {
	CPU_LIMIT = 8192,
	STAGE_BYTES = 1600, /* keeps a thread's state within a 2 KB allocation */
	TALLY_SLOTS = 32,
	COPY_QUEUE = 64,
	PARENT_LIMIT = 32 << 10,		/* a record's room for all but its longest buffer */
	PAGE_BYTES = 4096,			/* the least there is */
	EXTRA_BYTES = CALLCHAIN_MOST * 8 + 512, /* for a callchain, registers and a cgroup */
	STACK_WHOLE_BYTES = 256 << 10,
	STACK_GUESS_BYTES =
		64 << 10, /* of a stack that is longer still, or whose end is not known */
};

/* No helper has these numbers. The loader turns a call to one into a call to a kernel function. */
enum kernel_function {
	FUNCTION_CAST = 0x7fff0001,
	FUNCTION_TASK_FIND,
	FUNCTION_TASK_PUT,
};

/* Why an id is in the `wanted` map. */
enum wish {
	WISH_PROCESS = 1 << 0,
	WISH_THREAD = 1 << 1,
	WISH_COMMAND = 1 << 2, /* a child of sonde's, to trace from its execve */
	WISH_IGNORE = 1 << 3,
	WISH_MET_SHIFT = 8, /* a wish is repeated up here when its task is found */
};

/* An entry in the ring. The record runs on for its own size. */
struct ring_entry {
	uint64_t seal;
	struct record record;
};

/* Records up to this size are copied whole, without a helper. */
enum {
	CACHE_LINE = 64,
	SHORT_RECORD = 3 * CACHE_LINE - sizeof(uint64_t)
};

static inline uint64_t ring_span(uint64_t record_size)
{
	if (record_size <= SHORT_RECORD)
		return sizeof(uint64_t) + SHORT_RECORD;
	return (sizeof(uint64_t) + record_size + CACHE_LINE - 1) & -CACHE_LINE;
}

struct ring_positions {
	/* Runs ahead of `claimed` while a writer asks for room. */
	_Alignas(CACHE_LINE) uint64_t admitted;
	uint64_t claimed;
	_Alignas(CACHE_LINE) uint64_t consumed;
};

/* Fixed before loading, so that the verifier drops the code of options that are off. */
struct tracer_config {
	uint8_t everyone; /* tasks are traced unless they are left out */
	uint8_t follow_children;
	uint8_t classic; /* the kind of tracepoint that hooks are on */
	uint8_t by_user, by_cpu;
	uint8_t only_failures;
	uint8_t notices; /* send signals and exits */
	uint8_t tally;	 /* count calls, and send none */
	uint32_t uid;
	uint32_t record_limit; /* no piece starts past this many bytes */
	uint64_t least_duration;
	uint64_t ring_size, ring_secret;
	uint64_t full_level; /* past this, the ring is kept for signals and exits */
	struct {	     /* in the kernel's BTF */
		uint32_t dentry, mount, words;
	} type_ids;
	uint8_t spreads_tallies;
	struct {
		uint64_t only;	     /* an id, or 0 */
		uint32_t controller; /* the kernel's number for perf_event */
		uint8_t noted;
	} cgroups;
	struct {
		uint8_t wanted, kernel;
		uint32_t most_bytes;	  /* of a copy; 0 to follow frame pointers */
		uint8_t hole[PAGE_BYTES]; /* what stands for a page that is not resident */
	} stacks;
	uint64_t cpus[CPU_LIMIT / 64];
	struct copy_plan plan;
};

/* Mapped into the loader. */
struct tracer_shared {
	/* sonde's own view of the system, which ids and paths are given in */
	uint64_t pid_namespace, pid_level;
	uint64_t root_mount, root_dentry;

	uint64_t since;	     /* when tracing began; 0 while it is off */
	uint64_t first_time; /* of the first event */
	uint64_t patience;   /* a call older than this is announced as blocked */
	uint64_t unswept;    /* a pass over the tasks has work to do */

	uint64_t lost_calls, lost_others;
	uint64_t lost_tasks; /* for want of memory to follow them */
	uint64_t live;	     /* tasks being followed, unless `everyone` is set */
	uint64_t sighted;    /* a survey has found one of those */
	uint64_t seeded;
	uint64_t wake_level; /* bytes in the ring that the reader is to be woken for, or 0 */
	struct ring_positions ring;
};

/* Something copied whose elements lead to more. */
struct copy_parent {
	uint32_t at, end; /* within the record */
	uint16_t stride;
	uint16_t chain;
	uint32_t moment;
};

/*
 * Where a record is put together. Recent kernels can preempt a hook, though never to run the same
 * hook, so each CPU has one for each. The interpreter's variables are here and not on its stack
 * because the verifier does not track map values: it sees one loop iteration, not thousands.
 */
struct workspace {
	uint32_t step;
	uint32_t first, last; /* of the queue */
	uint32_t name_files;  /* even when retrying */
	struct copy_parent queue[COPY_QUEUE];
	struct call_record call;
	/* record_limit and the longest piece decide how much follows */
};

enum workspace_index {
	WORKSPACE_SWEEP,
	WORKSPACE_HOOKS, /* then for each CPU, one for each of these */
};

enum workspace_hook {
	AT_ENTRY,
	AT_RETURN,
	AT_EXIT,
	WORKSPACES_OF_CPU,
};
