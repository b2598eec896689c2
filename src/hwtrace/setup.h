/* How a trace was made, as its recording says. */
#pragma once

#include "abi/perf_record.h"
#include "hwtrace/clock.h"

struct trace_setup {
	const struct perf_event *event; /* that made it */
	bool has_snapshots, is_per_cpu, compresses_returns;
	bool has_branches; /* without them it has only times */
	bool is_timed;	   /* it has the TSC, which can be set against the records' times */
	bool knows_switches;
	struct clock_rates rates;
	uint32_t time_shift, time_multiplier;
	uint64_t time_zero;
};

/* `body` is an AUXTRACE_INFO's. This names any kind of trace; NULL for Intel PT. */
const char *trace_foreign_name(struct bytes body);

struct error *trace_setup_read(struct bytes body, const struct perf_events *events,
			       struct trace_setup *ret) MUST_CHECK;

/* As the records have it; 0 if that is not known. */
uint64_t trace_time(const struct trace_setup *setup, uint64_t tsc);
uint64_t trace_ticks(const struct trace_setup *setup, uint64_t nanoseconds);
