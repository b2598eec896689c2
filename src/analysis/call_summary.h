/*
 * Syscalls, functions, faults and run times: for each thread, for each cgroup, or in all.
 *
 * Memory is bounded. Once the threads that have ended hold SUMMARY_TALLY_LIMIT sums, those that
 * end later are added together by name, and past SUMMARY_NAME_LIMIT names, all together. So are
 * the cgroups past SUMMARY_CGROUP_LIMIT.
 */
#pragma once

#include "analysis/call_sums.h"
#include "stream/stream.h"

enum {
	SUMMARY_TALLY_LIMIT = 100000,
	SUMMARY_NAME_LIMIT = 500,
	SUMMARY_CGROUP_LIMIT = 2000,
};

enum summary_mode {
	SUMMARY_THREAD,
	SUMMARY_TOTAL,
	SUMMARY_CGROUP,
};

struct summary_options {
	enum summary_mode mode;
	uint64_t most_rows; /* of each table, or 0 */
	bool error_counts;
	bool histograms;
	bool run_times;
};

/* A cgroup's path, or NULL. It is asked once for each, as soon as that is first seen. */
typedef const char *cgroup_namer(void *context, uint64_t id);

struct summary_counts {
	uint64_t calls;
	uint64_t major_faults, minor_faults;
	uint64_t run_time;
	uint64_t function_calls;
};

/* To perf, a call's entry and its exit are an event each. */
static inline uint64_t summary_events(const struct summary_counts *counts)
{
	return 2 * (counts->calls + counts->function_calls) + counts->major_faults +
	       counts->minor_faults;
}

struct summary_table {
	const char *name;  /* a thread's, or a cgroup's path; NULL if it has none */
	uint32_t pid, tid; /* both 0 unless it is of one thread */
	uint64_t threads;  /* in SUMMARY_THREAD, how many it stands for */
	uint64_t cgroup;
	struct summary_counts counts;
	const struct summary_row *rows; /* the most time first */
	size_t row_count;
	const struct summary_row *functions; /* likewise */
	size_t function_count;
};

struct summary_totals {
	struct summary_counts counts;
	uint64_t lost_calls, lost_samples;
};

/* The table's share of all events. */
static inline double summary_percent(const struct summary_table *table,
				     struct summary_totals totals)
{
	return 100.0 * (double)summary_events(&table->counts) /
	       (double)(summary_events(&totals.counts) ?: 1);
}

struct call_summary;

/* Only SUMMARY_CGROUP needs a namer. */
struct call_summary *call_summary_new(struct summary_options options, cgroup_namer *namer,
				      void *context);
void call_summary_free(struct call_summary *summary);
DEFINE_CLEANUP(call_summary, struct call_summary, call_summary_free)

/* A syscall counts if both its start and its return were seen, and a function if its start was. */
void call_summary_add(struct call_summary *summary, const struct event *event);
/*
 * The sample says that thread `tid` ran. If that is not the sample's own thread, it may not be
 * traced at all, so the time counts only if it has been seen before.
 */
void call_summary_add_run(struct call_summary *summary, const struct record *sample, uint32_t tid,
			  uint64_t time);
/* For a trace that has no RECORD_EXIT. */
void call_summary_end_thread(struct call_summary *summary, uint32_t tid);

/* Nothing may be added after this. */
struct summary_totals call_summary_finish(struct call_summary *summary);

/* The fewest events first, so that the busiest stays on the screen. Valid until the next call. */
const struct summary_table *call_summary_table(struct call_summary *summary, size_t index);
