#include <inttypes.h>

#include "base/escape.h"
#include "view/report.h"

#define MARGIN "            "
#define GAP "          " /* from a bar to the next */

/* A branch whose children are being drawn. */
struct fork {
	const struct branch *branch;
	size_t next;	    /* child */
	size_t indent;	    /* the size of the margin before its bar */
	struct weight rest; /* that no child has had yet */
	uint64_t whole;	    /* what its children's shares are of */
};

struct drawing {
	struct report_view *view;
	const struct histogram *histogram;
	const struct graph_settings *settings;
	const struct branch *branches;
	struct buffer *out;
	struct buffer margin;
	VECTOR(struct fork) forks;
	id_list endings, stack;
};

static void drawing_cleanup(struct drawing *drawing)
{
	buffer_cleanup(&drawing->margin);
	free(drawing->forks.items);
	id_list_cleanup(&drawing->endings);
	id_list_cleanup(&drawing->stack);
}

void report_label(struct buffer *out, const struct profile *profile, uint32_t label)
{
	const struct site *site = &profile->sites.all.items[label];
	const char *name = site->place ? site_name(&profile->sites, site) : "[cut]";
	enum grain grain = profile->settings.graph.grain;

	if (name)
		escape_message(out, bytes_of(name));
	else
		buffer_add_hex(out, site->place->offset);
	if (site->file && grain >= GRAIN_LINE) {
		buffer_add_char(out, ' ');
		escape_message(out, bytes_of(profile_source_path(profile, site->file)));
		buffer_printf(out, ":%u", site->line);
	} else if (site->function && grain == GRAIN_ADDRESS) {
		buffer_printf(out, " +%" PRIu64, place_displacement(site->place));
	}
	if (site->inlined)
		buffer_add_string(out, INLINED_SUFFIX);
}

void report_tally(struct buffer *out, const struct branch_tally *tally)
{
	size_t start = out->size;

	if (!tally)
		return;
	buffer_add_char(out, ' ');
	if (tally->mispredicted)
		buffer_printf(out, " predicted:%.1f%%",
			      percent_of(tally->predicted, tally->targets));
	if (tally->aborted)
		buffer_printf(out, " abort:%.1f%%", percent_of(tally->aborted, tally->targets));
	if (tally->sources && tally->cycles >= tally->sources)
		buffer_printf(out, " cycles:%" PRIu64, tally->cycles / tally->sources);
	if (tally->sources && tally->iterations >= tally->sources)
		buffer_printf(out, " iter:%" PRIu64 " avg_cycles:%" PRIu64,
			      tally->iterations / tally->sources,
			      tally->iteration_cycles / tally->iterations);
	if (out->size == start + 1) {
		out->size = start;
		return;
	}
	out->data[start + 1] = '(';
	buffer_add_char(out, ')');
}

void report_value(struct buffer *out, const struct report_style *style, struct weight weight,
		  uint64_t whole)
{
	enum graph_value value = style->graph_value;

	if (value == GRAPH_PERCENT)
		report_percent(out, percent_of(weight.period, whole), 0);
	else
		buffer_add_unsigned(out, value == GRAPH_PERIOD ? weight.period : weight.samples);
}

static void label_add(const struct drawing *drawing, const struct branch *branch)
{
	report_label(drawing->out, drawing->view->profile, branch->site);
	if (drawing->settings->mode != GRAPH_FOLDED)
		report_tally(drawing->out, call_tree_tally(&drawing->view->tree, branch));
}

static void value_add(const struct drawing *drawing, struct weight weight, uint64_t whole)
{
	report_value(drawing->out, drawing->view->style, weight, whole);
}

static void margin_add(const struct drawing *drawing, const char *then)
{
	buffer_add(drawing->out, drawing->margin.data, drawing->margin.size);
	buffer_add_string(drawing->out, then);
}

/* Lists the frames that follow without a fork, at most `limit`, and returns the last of all. */
static const struct branch *run_draw(const struct drawing *drawing, const struct branch *branch,
				     size_t limit)
{
	for (const struct branch *next; (next = report_sequel(drawing->view, branch));
	     branch = next) {
		if (!limit)
			continue;
		limit--;
		margin_add(drawing, "");
		label_add(drawing, next);
		buffer_add_char(drawing->out, '\n');
	}
	return branch;
}

static void fork_open(struct drawing *drawing, const struct branch *branch, struct weight weight)
{
	bool relative = drawing->settings->mode == GRAPH_FRACTAL;

	*VECTOR_ADD(&drawing->forks) =
		(struct fork){ branch, 0, drawing->margin.size, weight,
			       relative ? weight.period : histogram_total(drawing->histogram, 0) };
}

/* In a fractal graph, one last line has what the branches that were drawn have left over. */
static bool fork_has_rest(const struct drawing *drawing, const struct fork *fork)
{
	return drawing->settings->mode == GRAPH_FRACTAL && fork->rest.period &&
	       fork->rest.period != fork->whole;
}

static void fork_close(struct drawing *drawing, const struct fork *fork)
{
	if (fork_has_rest(drawing, fork)) {
		margin_add(drawing, " --");
		value_add(drawing, fork->rest, fork->whole);
		buffer_add_string(drawing->out, "--[...]\n");
	}
	drawing->forks.count--;
}

static void child_draw(struct drawing *drawing, struct fork *fork)
{
	const struct branch *child = &drawing->branches[fork->branch->first_child + fork->next++];

	fork->rest.period -= child->weight.period;
	fork->rest.samples -= child->weight.samples;

	bool is_last = fork->next == fork->branch->child_count && !fork_has_rest(drawing, fork);
	margin_add(drawing, "|" GAP "\n");
	margin_add(drawing, is_last ? " --" : "|--");
	value_add(drawing, child->weight, fork->whole);
	buffer_add_string(drawing->out, "--");
	label_add(drawing, child);
	buffer_add_char(drawing->out, '\n');

	buffer_add_string(&drawing->margin, is_last ? " " GAP : "|" GAP);
	child = run_draw(drawing, child, SIZE_MAX);
	fork_open(drawing, child,
		  (struct weight){ child->weight.period - child->own.period,
				   child->weight.samples - child->own.samples });
}

static bool repeats_row(const struct drawing *drawing, const struct row *row,
			const struct branch *branch)
{
	struct profile *profile = drawing->view->profile;
	const struct column *column = drawing->histogram->symbol;

	if (!drawing->view->rows_start_with_symbol || !profile->sites.all.items[branch->site].place)
		return false;
	return site_label(&profile->sites, branch->site, GRAIN_FUNCTION) ==
	       site_label(&profile->sites, row_cell(drawing->histogram, row, column).number,
			  GRAIN_FUNCTION);
}

/* The frames that all of the row's stacks begin with. Returns the last of them. */
static const struct branch *trunk_draw(struct drawing *drawing, const struct row *row)
{
	const struct branch *trunk = drawing->branches,
			    *first = report_sequel(drawing->view, trunk);

	if (first && repeats_row(drawing, row, first))
		first = report_sequel(drawing->view, trunk = first);
	if (!first)
		return trunk;
	margin_add(drawing, "|\n");
	margin_add(drawing, "---");
	label_add(drawing, first);
	buffer_add_char(drawing->out, '\n');
	buffer_add_spaces(&drawing->margin, strlen("---"));
	return run_draw(drawing, first, report_print_limit(drawing->view, SIZE_MAX) - 1);
}

static struct error *tree_draw(struct drawing *drawing, const struct row *row)
{
	buffer_add_string(&drawing->margin, MARGIN);

	const struct branch *trunk = trunk_draw(drawing, row);
	bool is_empty = drawing->margin.size == strlen(MARGIN) && !trunk->child_count;
	fork_open(drawing, trunk, trunk->weight);
	while (drawing->forks.count) {
		struct fork *fork = &drawing->forks.items[drawing->forks.count - 1];
		drawing->margin.size = fork->indent;
		if (fork->next < report_print_limit(drawing->view, fork->branch->child_count))
			child_draw(drawing, fork);
		else
			fork_close(drawing, fork);
		TRY(output_relieve(drawing->view->output));
	}
	buffer_add_string(drawing->out, is_empty ? "" : "\n");
	return NULL;
}

static void stack_list(struct drawing *drawing, uint32_t ending)
{
	bool folded = drawing->settings->mode == GRAPH_FOLDED;
	const char *between = folded ? drawing->view->style->separator ?: ";" : "\n" MARGIN "    ";

	drawing->stack.count = 0;
	for (uint32_t at = ending; at; at = drawing->branches[at].parent)
		*VECTOR_ADD(&drawing->stack) = at;

	buffer_add_string(drawing->out, folded ? "" : " " GAP);
	value_add(drawing, drawing->branches[ending].own, histogram_total(drawing->histogram, 0));
	for (size_t i = drawing->stack.count; i--;) {
		buffer_add_string(drawing->out,
				  folded && i + 1 == drawing->stack.count ? " " : between);
		label_add(drawing, &drawing->branches[drawing->stack.items[i]]);
	}
	buffer_add_string(drawing->out, folded ? "\n" : "\n\n");
}

struct error *report_graph(struct report_view *view, const struct histogram *histogram,
			   const struct row *row)
{
	call_tree_build(&view->tree, histogram, row);

	AUTO(drawing)
	struct drawing drawing = { view, histogram, &view->profile->settings.graph,
				   view->tree.branches.items, &view->output->buffer };
	if (drawing.settings->mode == GRAPH_TREE || drawing.settings->mode == GRAPH_FRACTAL)
		return tree_draw(&drawing, row);

	call_tree_endings(&view->tree, histogram, &drawing.endings);
	for (size_t i = 0; i < report_print_limit(view, drawing.endings.count); i++) {
		stack_list(&drawing, drawing.endings.items[i]);
		TRY(output_relieve(view->output));
	}
	return NULL;
}
