/* A trace's summary, as text in perf's layout or as JSON. */
#pragma once

#include "analysis/call_summary.h"
#include "view/output.h"

/* How many fds were given a path, by where it came from. */
struct tool_stats {
	uint64_t from_kernel, from_proc;
};

struct summary_view {
	void (*start)(struct output *output, struct summary_totals totals);
	void (*table)(struct output *output, const struct summary_options *options,
		      const struct summary_table *table, struct summary_totals totals);
	void (*stats)(struct output *output, struct tool_stats stats);
};

extern const struct summary_view summary_text_view, summary_json_view;
