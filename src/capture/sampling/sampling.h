/* What to ask of the kernel for each sample, and how that becomes the events' attrs. */
#pragma once

#include <time.h>

#include "abi/perf_event.h"
#include "base/error.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,	  /* the kernel follows frame pointers */
	CALL_GRAPH_LBR,	  /* the same in the kernel; the CPU remembers the calls of user space */
	CALL_GRAPH_DWARF, /* registers and a copy of the stack, of a given size */
	CALL_GRAPH_WHOLE, /* the same, with as long a copy as the rings can bear */
};

enum {
	FREQUENCY_DEFAULT = 4000,
	STACK_COPY_DEFAULT = 8192,
	STACK_COPY_MAX = 65528,
};

/* All zeroes asks for the least. An event's own terms come before any of this. */
struct sampling {
	uint64_t frequency, period; /* at most one; neither gives each event its usual rate */
	enum call_graph call_graph;
	uint32_t stack_size;	   /* for CALL_GRAPH_DWARF, or 0 */
	uint16_t most_frames;	   /* for CALL_GRAPH_FP, or 0 */
	uint64_t unwind_registers; /* a mask: those that go with a copy of the stack */
	uint64_t user_registers, interrupt_registers;
	uint64_t branches; /* a branch_sample_type, or 0 */
	bool has_clock;	   /* otherwise it is CLOCK_MONOTONIC */
	clockid_t clock;
	bool follows_tsc; /* neither, but the kernel's own clock, to which the TSC converts */
	bool only_user, only_kernel;
	bool cpu, raw, addresses, cgroups, thread_counts;
	bool weights, physical_addresses, data_page_sizes, code_page_sizes;
	bool switches, namespaces, no_bpf;
	bool tracks_switches; /* the tracker tells of them, so even while the events are off */
	bool tracks_data;     /* mappings that are not code, even without `addresses` */
	bool identifies; /* even a lone event's records carry ids, since others will join them */
	bool overwrite;	 /* the rings keep the latest samples, until they are asked for */
};

enum call_graph sampling_call_graph(const struct sampling *sampling,
				    const struct perf_event *event);

/* The most samples a second that the kernel now allows. */
uint64_t sampling_frequency_limit(void);

/* Completes each attr, but for what depends on the target. With `identify`, samples carry ids. */
struct error *sampling_apply(const struct sampling *sampling, bool identify,
			     struct perf_events *events) MUST_CHECK;

/*
 * An event that takes no samples, and tells of threads, mappings and the like. Its records look as
 * if they were `first`'s.
 */
struct perf_event_attr sampling_tracker(const struct sampling *sampling,
					const struct perf_event *first);
/* Sets the bits that ask for such records. */
void sampling_track(const struct sampling *sampling, struct perf_event_attr *attr);
