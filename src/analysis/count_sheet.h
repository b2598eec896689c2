/* Counts as they are shown: summed over places, scaled, and averaged over runs. */
#pragma once

#include "abi/counts.h"
#include "analysis/average.h"

enum aggregation {
	AGGREGATE_ALL,
	AGGREGATE_CPU,
	AGGREGATE_CORE,
	AGGREGATE_DIE,
	AGGREGATE_SOCKET,
	AGGREGATE_NODE,
	AGGREGATE_THREAD,
};

struct sheet_cell {
	enum count_kind kind;
	uint32_t places;      /* how many it is the sum of */
	struct average value; /* over the runs in which it was counted */
	struct average enabled, running;
};

struct sheet_row {
	struct count_place place; /* what it does not tell apart is 0 */
	struct sheet_cell *cells; /* one for each event */
};

struct sheet {
	/* Set by the caller, and borrowed. */
	const struct perf_events *events;
	char *const *cgroups; /* one for each event, or NULL */
	enum aggregation aggregation;
	bool unscaled;

	VECTOR(struct sheet_row) rows; /* in order */
	struct average times[TOOL_COUNT];
	VECTOR(uint64_t) durations; /* of each run */
};

/* Each run must have the same places. */
void sheet_add_run(struct sheet *sheet, const struct counts *counts);
void sheet_cleanup(struct sheet *sheet);

/* The share of its time, in percent, for which it had a counter. */
double cell_share(const struct sheet_cell *cell);
