/* A comparison, as a table of costs, in the layout of `perf diff`, or as JSON. */
#pragma once

#include "analysis/computation.h"
#include "view/output.h"

struct diff_style {
	struct computation how;
	const char *separator; /* or NULL */
	bool quiet, periods, formula;
};

struct diff_view {
	struct output *output;
	const struct diff_style *style;
	const struct comparison *comparison;
	bool hidden[MOST_COLUMNS]; /* by column: only one of its values was selected */
	size_t tables_shown;
};

struct error *diff_text(struct diff_view *view, const struct compared_event *table) MUST_CHECK;

void diff_json_start(struct diff_view *view, const char *const paths[SIDES],
		     const uint64_t lost[SIDES]);
struct error *diff_json(struct diff_view *view, const struct compared_event *table) MUST_CHECK;

/* In words, as "50 before, 60 after (+20.0%), with noise of up to 3". */
void diff_total_text(struct buffer *out, const struct compared_event *table);
