/* The --probe of a live trace: from its text to events, and from those to calls. */
#pragma once

#include "analysis/function_calls.h"
#include "analysis/trace_filter.h"
#include "cmd/run_probes.h"
#include "cmd/trace.h"

/* All zeroes is none. */
struct trace_probes {
	struct run_probes run;
	VECTOR(struct trace_probe) all; /* one for each site */
};

/* Their perf events must have been closed. */
void trace_probes_cleanup(struct trace_probes *probes);

/* Adds the events to open, each with its rule and its cgroup, and says what they cannot show. */
struct error *trace_probes_make(struct trace_probes *probes, struct trace_settings *settings,
				struct perf_events *events, rule_list *rules) MUST_CHECK;

/* Once the events' formats are known. */
struct error *trace_probes_watch(struct trace_probes *probes, struct payload_plans *plans,
				 struct function_calls *calls) MUST_CHECK;
