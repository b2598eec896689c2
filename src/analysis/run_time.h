/* What a sample of sched:sched_stat_runtime says. */
#pragma once

#include "abi/perf_record.h"
#include "events/tracepoint.h"

struct run_time {
	uint32_t tid; /* often not the sample's: a waker brings the other CPU's thread up to date */
	uint64_t time;
};

/* Returns false if it is damaged, or if its thread's id cannot be told. */
bool run_time_read(struct tracepoints *tracepoints, const struct perf_record *sample,
		   struct run_time *ret);
