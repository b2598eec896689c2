/* The events of a trace that are not syscalls: from what the options wish for, to their rules. */
#pragma once

#include "analysis/trace_filter.h"
#include "cmd/trace_probes.h"

/* A trace has each fault or context switch. Only what has no end is sampled at a rate. */
void trace_event_settle(struct perf_event *event);
/* If so, its samples need their addresses. */
bool trace_event_is_fault(const struct perf_event *event);

/* For a live trace. Adds the events to open, each with its rule and its cgroup. */
struct error *trace_events_make(struct trace_settings *settings, struct trace_probes *probes,
				struct perf_events *events, rule_list *rules) MUST_CHECK;

/* For a recording. Gives each of its events a rule. */
struct error *trace_events_match(const struct trace_settings *settings,
				 const struct perf_events *events, rule_list *rules) MUST_CHECK;
/* Then adds each --filter to those rules, as there is no kernel to apply it. */
struct error *trace_events_filter(const struct trace_settings *settings,
				  const struct perf_events *events, struct payload_plans *plans,
				  rule_list *rules) MUST_CHECK;
