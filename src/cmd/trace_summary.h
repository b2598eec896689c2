/* What a trace ends with: its summary, and --tool_stats. */
#pragma once

#include "capture/cgroup.h"
#include "cmd/trace.h"
#include "events/tracepoint.h"
#include "view/summary_view.h"

/* All zeroes may be cleaned up. It must not move. */
struct trace_summary {
	const struct trace_settings *settings;
	struct machine *machine;
	struct call_summary *calls; /* or NULL */
	struct cgroup_paths cgroups;
	struct tool_stats stats;
};

/* Both are borrowed. */
void trace_summary_open(struct trace_summary *summary, const struct trace_settings *settings,
			struct machine *machine);
void trace_summary_cleanup(struct trace_summary *summary);

/* To be shown every record, wanted or not. */
void trace_summary_follow(struct trace_summary *summary, const struct record *record);
void trace_summary_add(struct trace_summary *summary, const struct event *event);
/* For a sample of ROLE_RUN_TIME. */
void trace_summary_add_run(struct trace_summary *summary, struct tracepoints *tracepoints,
			   const struct record *sample);

struct error *trace_summary_show(struct trace_summary *summary, struct output *output) MUST_CHECK;

/* Whether a recording of these events has what the options need. */
struct error *trace_summary_check(const struct trace_settings *settings,
				  const struct perf_events *events) MUST_CHECK;
