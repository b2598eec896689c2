/* A histogram, in the text of `perf report --stdio` or as JSON. */
#pragma once

#include "analysis/call_tree.h"
#include "view/output.h"

#define INLINED_SUFFIX " (inlined)"

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

struct report_style {
	const char *separator; /* or NULL */
	id_list widths;	       /* of the first columns; 0 for one that fits itself */
	bool quiet;
	bool nanoseconds;
	enum graph_value graph_value;
	uint64_t row_limit;   /* 0 for none */
	uint64_t print_limit; /* on the branches at each fork; 0 for none */
};

struct report_view {
	struct output *output;
	const struct report_style *style;
	struct profile *profile;
	const char *time_range; /* or NULL */
	uint64_t lost_samples;
	/* By column: the one value that was selected, which is named once and not in each row. */
	const char *only[MOST_COLUMNS];
	bool rows_start_with_symbol; /* so a graph need not start with it again */

	struct buffer scratch;
	struct call_tree tree;
};

static inline void report_view_cleanup(struct report_view *view)
{
	buffer_cleanup(&view->scratch);
	call_tree_cleanup(&view->tree);
}

static inline size_t report_print_limit(const struct report_view *view, size_t count)
{
	return MIN(count, view->style->print_limit ?: count);
}

/* The child that all of a branch's stacks go on to, or NULL. */
static inline const struct branch *report_sequel(const struct report_view *view,
						 const struct branch *branch)
{
	const struct branch *child = &view->tree.branches.items[branch->first_child];

	return branch->child_count && child->weight.samples == branch->weight.samples ? child
										      : NULL;
}

/* What comes between the header and the first table. */
void report_text_start(struct report_view *view);
struct error *report_text(struct report_view *view, const struct histogram *histogram) MUST_CHECK;

/* For the files of the text. A percentage is as "%.2f%%" has it, to the right of `width`. */
void report_percent(struct buffer *out, double percent, size_t width);
/* Leaves a key's text in the scratch buffer, and returns its size. */
size_t report_cell(struct report_view *view, const struct column *column, union cell cell);
const char *report_heading(const struct layout *layout, const struct column *column);
/* The name of a branch, by its site. */
void report_label(struct buffer *out, const struct profile *profile, uint32_t label);
/* What follows that name in a branch history, if anything. `tally` may be NULL. */
void report_tally(struct buffer *out, const struct branch_tally *tally);
/* A branch's weight, as the style has it. */
void report_value(struct buffer *out, const struct report_style *style, struct weight weight,
		  uint64_t whole);
struct error *report_graph(struct report_view *view, const struct histogram *histogram,
			   const struct row *row) MUST_CHECK;

void report_json_start(struct report_view *view);
struct error *report_json(struct report_view *view, const struct histogram *histogram) MUST_CHECK;
