/*
 * The counts and times of some syscalls or functions, and the rows that they come to. All zeroes is
 * none. One list does not hold both.
 *
 * Once there are SUMMARY_KIND_LIMIT sums, unknown calls are added together.
 */
#pragma once

#include "abi/trace_record.h"
#include "analysis/spread.h"
#include "syscalls/names.h"

#define SUMMARY_OTHERS "(others)"

enum {
	SUMMARY_KIND_LIMIT = 2000
};

typedef VECTOR(struct sum) call_sums;

/* With `spreads`, the tally's calls must all be of one bucket. */
void call_sums_add(call_sums *sums, const struct tally *tally, bool spreads);
/* One call of a probed function, whose name is borrowed. `duration` is NULL if it is not known. */
void call_sums_add_function(call_sums *sums, const char *name, const uint64_t *duration,
			    bool spreads);
void call_sums_merge(call_sums *sums, const call_sums *more);
/* Roughly the memory that they hold, in sums. */
size_t call_sums_weight(const call_sums *sums);
void call_sums_cleanup(call_sums *sums);

struct error_count {
	int error;
	uint64_t count;
};

/* One syscall or function. Times are in nanoseconds. */
struct summary_row {
	struct name_space name;
	uint64_t calls, errors;
	uint64_t total, least, most;
	double deviation; /* the standard error of the mean, as a fraction of the mean */
	VECTOR(struct error_count) error_counts;
	spread bins; /* empty without `spreads`, and then the next two mean nothing */
	uint64_t p50, p99;
	const char *function; /* in place of `name`, or NULL */
	uint64_t untimed;     /* of a function's calls: those that the times leave out */
};

typedef VECTOR(struct summary_row) summary_rows;

/* The most time first. */
summary_rows call_sums_rows(const call_sums *sums);
void summary_rows_cleanup(summary_rows *rows);
