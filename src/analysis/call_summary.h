/*
 * Counts and times of syscalls, for each thread.
 *
 * Memory is bounded. Once the threads that have ended hold SUMMARY_TALLY_LIMIT tallies, those that
 * end later are added together by name, and past SUMMARY_NAME_LIMIT names, all together. Once a
 * thread has SUMMARY_KIND_LIMIT tallies, its unknown calls are added together.
 */
#pragma once

#include "base/vector.h"
#include "stream/stream.h"

enum {
	SUMMARY_TALLY_LIMIT = 100000,
	SUMMARY_NAME_LIMIT = 500,
	SUMMARY_KIND_LIMIT = 2000,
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

struct error_count {
	int error;
	uint64_t count;
};

/* One syscall of one thread. Times are in nanoseconds. */
struct summary_row {
	const char *name;
	uint64_t calls, errors;
	uint64_t total, least, most;
	double deviation; /* the standard error of the mean, as a fraction of the mean */
	const struct error_count *error_counts;
	size_t error_kinds;
};

struct summary_table {
	const char *comm;
	uint32_t pid, tid; /* both 0 if threads were added together */
	uint64_t threads;
	uint64_t calls;
	const struct summary_row *rows; /* the most time first */
	size_t row_count;
};

struct summary_totals {
	uint64_t calls;
	uint64_t lost_calls;
};

struct call_summary;

struct call_summary *call_summary_new(void);
void call_summary_free(struct call_summary *summary);
DEFINE_CLEANUP(call_summary, struct call_summary, call_summary_free)

/* A call counts if both its start and its return were seen. */
void call_summary_add(struct call_summary *summary, const struct event *event);

/* Nothing may be added after this. */
struct summary_totals call_summary_finish(struct call_summary *summary);

/* The fewest calls first, so that the busiest stays on the screen. Valid until the next call. */
const struct summary_table *call_summary_table(struct call_summary *summary, size_t index);
