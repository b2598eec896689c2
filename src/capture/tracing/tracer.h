/*
 * A live source of syscalls, signals and exits.
 *
 * Use: open, begin, then take turns to drain the source and to wait; end, and drain once more.
 * One thread does all of it. Times are those of the kernel's own CLOCK_MONOTONIC.
 */
#pragma once

#include "abi/source.h"
#include "capture/child.h"
#include "capture/sampling/sampling.h"
#include "capture/target.h"
#include "syscalls/selection.h"

#define TRACER_BUFFER_DEFAULT (UINT64_C(16) << 20)
#define TRACER_BUFFER_MAX (UINT64_C(256) << 20) /* the verifier allows no offset of twice this */

/* Together these keep the promise that a blocked call appears within 100 ms. */
#define PATIENCE (40 * MILLISECOND)
#define SWEEP_PERIOD (20 * MILLISECOND)

/* What this kernel takes calls in: the native ABI, then the 32-bit one. */
#ifdef __x86_64__
static const enum syscall_abi host_abis[] = { ABI_X86_64, ABI_I386 };
#else
static const enum syscall_abi host_abis[] = { ABI_ARM64, ABI_ARM };
#endif

enum tracer_detail {
	DETAIL_TALLIES, /* RECORD_TALLIES may come in place of calls */
	DETAIL_ENDS,	/* each call, when it has ended */
	DETAIL_ALL,	/* blocked calls, signals and exits too, unless the options rule them out */
};

struct tracer_options {
	enum tracer_detail detail;
	struct selection selection;
	/* A back end may go by these two, to save work. Whoever reads it still has to. */
	bool only_failures;
	uint64_t least_duration;

	const char *cgroup;   /* only calls made in it, or NULL */
	bool notes_cgroups;   /* calls and tallies say which cgroup they were made in */
	bool notes_cpus;      /* otherwise a record's CPU may be NO_ID */
	bool spreads_tallies; /* a tally holds calls of about one duration */
	bool is_recorded;     /* the reader writes a file, and so waits for the disk */

	/*
	 * A call's stack comes with its RECORD_BLOCKED and its RECORD_CALL. If it is one that ends
	 * the thread, its program or a signal handler, it comes ahead, in a RECORD_INPUTS.
	 */
	struct {
		enum call_graph mode;
		uint32_t size;	    /* for CALL_GRAPH_DWARF: the most bytes to copy */
		uint64_t registers; /* a mask: those that go with a copy */
		bool kernel;	    /* the kernel's frames too */
	} stacks;

	const char *needs_memory; /* an option that only works if pointers are followed, or NULL */
	uint64_t string_limit;
	uint64_t buffer_size; /* a power of two, and a page or more; or 0 for the default */
	bool verbose;
};

/* Ways in which a trace can fall short that no RECORD_LOSS can count. */
struct tracer_doubts {
	uint64_t skipped_hooks;
	bool hooks_are_raw;
	const struct error *classic_obstacle; /* borrowed; or NULL */
	uint64_t lost_tasks;
	/* Each is the first process of its kind, or 0. */
	uint32_t unreadable_pid; /* its memory and its fds were closed to the tracer */
	uint32_t demoted_pid;	 /* it ran a set-id program, and did not get the ids */
};

struct tracer {
	struct source source;
	const struct tracer_backend *backend;
};

struct tracer_backend {
	/* All three are borrowed. The child, if its pid is not 0, has not been released. An
	 * error whose cause is ENOTSUP says that another back end may do. */
	struct error *(*open)(const struct target *target, struct child *child,
			      const struct tracer_options *options, struct tracer **ret);
	void (*free)(struct tracer *tracer);

	/* Tasks are followed from the opening, but their events start here. */
	struct error *(*begin)(struct tracer *tracer);
	/* Until there is a batch of records, a signal, or `deadline`; at most a SWEEP_PERIOD. */
	struct error *(*wait)(struct tracer *tracer, uint64_t deadline);
	struct error *(*end)(struct tracer *tracer);

	/* How many tasks are left to trace. For `everyone`, there is always one more. */
	uint64_t (*task_count)(const struct tracer *tracer);
	struct tracer_doubts (*doubts)(const struct tracer *tracer);

	/*
	 * NULL if tasks never depend on the tracer. Otherwise it is called before `free` until it
	 * returns false: it sends nothing more, and waits for them as `wait` does.
	 */
	bool (*linger)(struct tracer *tracer);
};

extern const struct tracer_backend bpf_backend, bpf_raw_backend, bpf_classic_backend,
	ptrace_backend;

static inline void tracer_free(struct tracer *tracer)
{
	tracer->backend->free(tracer);
}

DEFINE_CLEANUP(tracer, struct tracer, tracer_free)
