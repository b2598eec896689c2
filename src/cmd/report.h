/* What the files of `sonde report` share. */
#pragma once

#include "cmd/annotate.h"
#include "view/report.h"

struct graph_request {
	struct graph_settings settings;
	bool was_given;
	enum choice from_callers;
};

struct report_settings {
	struct replay_settings replay;
	struct layout_request layout;
	struct report_style style;
	struct graph_request graph;
	struct annotating annotating;
	bool starts_at_code; /* the browser does, for `sonde annotate` */
	double percent_limit;
	uint64_t time_quantum;
	const char *parent;
	enum choice children, inlines, groups;
	bool inverted, relative, needs_parent, full_paths, skips_empty;
	bool stdio, tui, json, header, header_only, stats, dump;
};

/* Setters that other commands have too. */
struct error *report_set_percent(void *place, const char *text);
struct error *report_set_columns(void *place, const char *text);
struct error *report_set_separator(void *place, const char *text);
struct error *report_set_percentage(void *place, const char *text);

/* How many events share the table of events[first]. --group makes one where there is none. */
size_t report_table_size(const struct perf_events *events, enum choice groups, size_t first);

struct error *report_tables(const struct report_settings *settings) MUST_CHECK;
/* --header-only, --stats and -D, which show the file and not the profile. */
struct error *report_file(const struct report_settings *settings) MUST_CHECK;
