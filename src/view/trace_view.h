/* A trace's events and its summary, as text in perf's layout or as JSON: one line each. */
#pragma once

#include "analysis/call_summary.h"
#include "base/escape.h"
#include "view/output.h"

struct trace_style {
	bool absolute_time;
	bool comm;
	bool cpu;
	bool error_counts; /* in the summary */
	uint64_t string_limit;
	uint64_t origin; /* the time that is shown as zero */
};

struct trace_view {
	void (*event)(struct output *output, const struct trace_style *style,
		      const struct event *event);
	void (*summary_start)(struct output *output, struct summary_totals totals);
	void (*summary_table)(struct output *output, const struct trace_style *style,
			      const struct summary_table *table, struct summary_totals totals);
};

extern const struct trace_view trace_text_view, trace_json_view;

static inline uint64_t trace_time(const struct trace_style *style, const struct record *record)
{
	return style->absolute_time ? record->time
				    : MAX(record->time, style->origin) - style->origin;
}

static inline struct bytes trace_comm(const struct record *record)
{
	return (struct bytes){ (const uint8_t *)record->comm, strnlen(record->comm, COMM_SIZE) };
}
