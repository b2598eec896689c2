/* A schedule's runs and delays, summed by task. They borrow from its walk. */
#pragma once

#include "analysis/average.h"
#include "analysis/schedule_walk.h"

struct latency_row {
	const struct sched_task *task; /* the first, if there are several of its name */
	uint64_t tasks;
	uint64_t runtime, charged; /* the first is the second, if the kernel gave an account */
	uint64_t switches, delays; /* arrivals on a CPU, and those whose delay is known */
	uint64_t total, most, most_start;
};

typedef VECTOR(struct latency_row) latency_rows;

enum latency_key {
	LATENCY_AVERAGE,
	LATENCY_MOST,
	LATENCY_SWITCHES,
	LATENCY_RUNTIME,
	LATENCY_TID,
	LATENCY_KEYS,
};

struct latency_wish {
	uint32_t cpu; /* or NO_ID */
	bool by_task; /* and not by name */
	id_list keys; /* ties are settled by the others, in their order */
};

/* Takes the walk to its end. The greatest first, and without the idle tasks. */
latency_rows latency_rows_make(struct sched_walk *walk, const struct latency_wish *wish);
void latency_rows_cleanup(latency_rows *rows);

static inline uint64_t latency_average(const struct latency_row *row)
{
	return row->delays ? row->total / row->delays : UNKNOWN_TIME;
}

struct run_sum {
	const struct sched_task *task; /* NULL if nothing was added */
	uint64_t switches, runs;       /* departures, and those whose run time is known */
	uint64_t total, least, most;
	struct average average;
	uint64_t migrations;
};

/* All zeroes is empty. */
struct run_sums {
	VECTOR(struct run_sum) all; /* by task, until they are sorted */
	uint64_t span;		    /* of the time that they are of */
};

void run_sums_cleanup(struct run_sums *sums);

struct run_sum *run_sum_of(struct run_sums *sums, const struct sched_task *task);
/* `time` may be UNKNOWN_TIME. */
void run_sum_add(struct run_sum *sum, uint64_t time);
/* Leaves those that had a switch, by tid, and idle tasks by CPU. Nothing can be added after it. */
void run_sums_sort(struct run_sums *sums);
