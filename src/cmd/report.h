/* What the files of `sonde report` share. */
#pragma once

#include "cmd/annotate.h"
#include "view/report.h"

struct graph_request {
	struct graph_settings settings;
	bool was_given;
	enum choice from_callers;
	enum grain grain; /* if -g named one */
};

struct report_settings {
	struct replay_settings replay;
	struct layout_request layout;
	struct report_style style;
	struct graph_request graph;
	struct annotating annotating;
	bool starts_at_code; /* the browser does, for `sonde annotate` */
	double percent_limit;
	uint64_t time_quantum; /* 0 for the usual */
	const char *parent;
	enum choice children, inlines, groups, branches;
	bool branch_history, memory_mode;
	bool inverted, relative, needs_parent, full_paths, skips_empty;
	bool stdio, tui, json, header, header_only, stats, dump;
};

struct report_settings report_defaults(void);
void report_settings_cleanup(struct report_settings *settings);

/* Setters that other commands have too. */
struct error *report_set_percent(void *place, const char *text);
struct error *report_set_columns(void *place, const char *text);
struct error *report_set_separator(void *place, const char *text);
struct error *report_set_percentage(void *place, const char *text);
struct error *report_set_widths(void *place, const char *text);
struct error *report_set_quantum(void *place, const char *text);
/* These two are given the whole settings. */
struct error *report_set_percent_limit(void *place, const char *text);
struct error *report_set_graph(void *place, const char *text);

/* Rows that `mem report` has too, for a table whose settings start with a report's. */
/* clang-format off */
#define REPORT_SHARE_OPTIONS                                                                       \
	{ 0, "percentage", "HOW", "Shares are of all samples (absolute), or of those selected (relative).", \
	  AT(relative), report_set_percentage, .completion = COMPLETE_CHOICES, .choices = "absolute relative" }, \
	{ 0, "percent-limit", "PERCENT", "Leave out rows and branches with a smaller share.",      \
	  0, report_set_percent_limit }

#define REPORT_VIEW_OPTIONS                                                                        \
	{ 0, "show-total-period", NULL, "Show the sum of their periods.", AT(layout.period) },     \
	{ 0, "show-cpu-utilization", NULL, "Show the shares of the kernel and of user space.",     \
	  AT(layout.modes), .alias = "showcpuutilization" },                                       \
	{ 0, "group", NULL,                                                                        \
	  "Show events side by side, or not. Those recorded as a group are by default.",           \
	  AT(groups), .is_choice = true, .on_by_default = true },                                  \
	{ 0, "time-quantum", "TIME", "The step of the key time (100ms). A bare number is in ns.",  \
	  AT(time_quantum), report_set_quantum },                                                  \
	{ .help = "Call graphs" },                                                                 \
	{ 'g', "call-graph", "WAYS",                                                               \
	  "Any of: graph, fractal, flat, folded or none; a threshold in percent (0.5), and after it a " \
	  "limit on branches; caller or callee; function, srcline or address; percent, period or " \
	  "count; branch, to start stacks with the last branches.",                                \
	  0, report_set_graph, .argument = ARGUMENT_OPTIONAL },                                    \
	{ 'G', "inverted", NULL, "Start call graphs at the callers.", AT(inverted) },              \
	{ 0, "inline", NULL,                                                                       \
	  "Show inlined functions as frames, or not. Stacks that were unwound have them by default.", \
	  AT(inlines), .is_choice = true, .on_by_default = true },                                 \
	{ .help = "Output" },                                                                      \
	{ 0, "stdio", NULL, "Print text, even on a terminal.", AT(stdio) },                        \
	{ 0, "tui", NULL, "Browse the report, which is the default on a terminal.", AT(tui) },     \
	{ 0, "json", NULL, "Print a JSON object for each row.", AT(json), .ours = true },          \
	{ 'q', "quiet", NULL, "Leave out the titles and headings.", AT(style.quiet) },             \
	{ 'w', "column-widths", "WIDTHS", "Fix the widths of the first columns; 0 leaves one free.", \
	  AT(style.widths), report_set_widths },                                                   \
	{ 0, "ns", NULL, "Show times in nanoseconds.", AT(style.nanoseconds) },                    \
	{ 0, "full-source-path", NULL, "Show source files with their folders.", AT(full_paths) },  \
	{ 0, "skip-empty", NULL, "Leave out events that have no samples, or not.",                 \
	  AT(skips_empty), .on_by_default = true }
/* clang-format on */

/* How many events share the table of events[first]. --group makes one where there is none. */
size_t report_table_size(const struct perf_events *events, enum choice groups, size_t first);

/* Checks the options against each other, and does one of the two below. */
struct error *report_show(struct report_settings *settings, const struct parsed *parsed) MUST_CHECK;
struct error *report_tables(const struct report_settings *settings) MUST_CHECK;
/* --header-only, --stats and -D, which show the file and not the profile. */
struct error *report_file(const struct report_settings *settings,
			  const struct parsed *parsed) MUST_CHECK;
