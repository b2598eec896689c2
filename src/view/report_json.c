#include "view/json.h"
#include "view/report.h"

#define LEFT_OUT UINT32_MAX

static void percent_add(struct buffer *out, const char *key, uint64_t part, uint64_t whole)
{
	json_key(out, key);
	buffer_printf(out, "%.4f", percent_of(part, whole));
}

/* An object that is an item of an array. Returns where it starts, for json_enclose(). */
static size_t item_open(struct buffer *out, bool is_first)
{
	buffer_add_string(out, is_first ? "" : ",");
	return out->size;
}

static void site_add(struct buffer *out, const struct sites *sites, const struct site *site,
		     enum grain grain)
{
	json_text(out, "symbol", site_name(sites, site));
	if (!site->function || grain == GRAIN_ADDRESS)
		json_address(out, "offset", site->place->offset);
	if (site->file && grain >= GRAIN_LINE) {
		json_text(out, "file", site->file);
		json_number(out, "line", site->line);
	}
	if (site->inlined)
		json_literal(out, "inlined", "true");
	if (site->place->in_kernel)
		json_literal(out, "kernel", "true");
}

static void address_add(struct buffer *out, const char *key, const struct named_address *named)
{
	json_key(out, key);

	size_t start = out->size;
	json_address(out, "address", named->address);
	json_text(out, "symbol", named->name);
	if (named->name)
		json_address(out, "offset", named->offset);
	if (named->process)
		json_number(out, "pid", named->process);
	json_enclose(out, start);
}

static void cell_add(struct report_view *view, const struct column *column, union cell cell)
{
	struct buffer *out = &view->output->buffer;
	const struct sites *sites = &view->profile->sites;
	const char *name = column->kind->name;
	size_t start;

	switch (column->kind->type) {
	case COLUMN_SYMBOL:
		if (column->kind->needs_branches)
			json_key(out, name);
		start = out->size;
		site_add(out, sites, &sites->all.items[cell.number], GRAIN_FUNCTION);
		if (column->kind->needs_branches)
			json_enclose(out, start);
		break;
	case COLUMN_ADDRESS:
		address_add(out, name, &view->profile->addresses.items[cell.number]);
		break;
	case COLUMN_NUMBER:
	case COLUMN_TOTAL:
		if (cell.number || !column->kind->absent)
			json_number(out, name, cell.number);
		else
			json_literal(out, name, "null");
		break;
	case COLUMN_TASK:
		json_key(out, column->kind->alias ? "thread" : "process");
		start = out->size;
		json_number(out, "id", cell.number);
		json_text(out, "comm", machine_comm(view->profile->machine, cell.number));
		json_enclose(out, start);
		break;
	case COLUMN_CPU:
		json_number(out, name, cell.number);
		break;
	case COLUMN_TIME:
		json_number(out, "time_ns", cell.number);
		break;
	case COLUMN_TEXT:
		/* perf starts the words of this key with a space. */
		json_text(out, name,
			  cell.text && !strcmp(name, "blocked") ? cell.text + (*cell.text == ' ')
								: cell.text);
		break;
	default:
		break;
	}
}

static void keys_add(struct report_view *view, const struct histogram *histogram,
		     const struct row *row)
{
	const struct layout *layout = view->profile->settings.layout;
	const struct column *end = layout->columns + layout->count;
	struct buffer *out = &view->output->buffer;
	size_t start = 0;

	for (const struct column *column = layout->columns; column < end; column++)
		if (column->kind->type != COLUMN_MEASURE)
			cell_add(view, column, row_cell(histogram, row, column));
	for (const struct column *column = layout->columns; column < end; column++) {
		const char *value = column->event ? row_cell(histogram, row, column).text : NULL;
		if (!value)
			continue;
		if (!start)
			json_key(out, "fields");
		start = start ?: out->size;
		buffer_add_char(out, ',');
		escape_json(out, bytes_of(column->field.name));
		buffer_add_char(out, ':');
		escape_json(out, bytes_of(value));
	}
	if (start)
		json_enclose(out, start);
}

static void sums_add(struct report_view *view, const struct histogram *histogram,
		     const struct row *row)
{
	struct buffer *out = &view->output->buffer;

	json_literal(out, "events", "[");
	for (size_t event = 0; event < histogram->settings.event_count; event++) {
		const uint64_t *sums = row_sums(histogram, row, event);
		uint64_t total = histogram_total(histogram, event);
		size_t start = item_open(out, !event);

		json_number(out, "samples", sums[MEASURE_SAMPLES]);
		json_number(out, "period", sums[MEASURE_SELF]);
		percent_add(out, "percent", sums[MEASURE_SELF], total);
		json_number(out, "kernel_period", sums[MEASURE_KERNEL]);
		json_number(out, "user_period", sums[MEASURE_USER]);
		if (view->profile->settings.children) {
			json_number(out, "children_period", sums[MEASURE_CHILDREN]);
			percent_add(out, "children_percent", sums[MEASURE_CHILDREN], total);
		}
		json_enclose(out, start);
	}
	buffer_add_char(out, ']');
}

static void tally_add(struct buffer *out, const struct branch_tally *tally)
{
	if (tally->sources) {
		json_number(out, "branches_from", tally->sources);
		json_number(out, "cycles", tally->cycles);
		json_number(out, "iterations", tally->iterations);
		json_number(out, "iteration_cycles", tally->iteration_cycles);
	}
	if (tally->targets) {
		json_number(out, "branches_to", tally->targets);
		json_number(out, "predicted", tally->predicted);
		json_number(out, "mispredicted", tally->mispredicted);
		json_number(out, "aborted", tally->aborted);
	}
}

static void branch_add(struct report_view *view, const struct branch *branch)
{
	const struct profile *profile = view->profile;
	const struct site *site = &profile->sites.all.items[branch->site];
	struct buffer *out = &view->output->buffer;

	if (site->place)
		site_add(out, &profile->sites, site, profile->settings.graph.grain);
	else
		json_literal(out, "cut", "true");
	/* The copies of an inlined function may be in several binaries. */
	if (site->place && !site->inlined)
		json_text(out, "dso", site->place->module ? site->place->module->name : NULL);
	json_number(out, "samples", branch->weight.samples);
	json_number(out, "period", branch->weight.period);
	json_number(out, "own_samples", branch->own.samples);
	json_number(out, "own_period", branch->own.period);
	if (profile->settings.keeps_notes)
		tally_add(out, call_tree_tally(&view->tree, branch));
}

/* Flat, because no parser takes objects that nest as deep as a stack. */
static struct error *graph_add(struct report_view *view)
{
	const struct branch *branches = view->tree.branches.items;
	struct buffer *out = &view->output->buffer;
	AUTO_FREE uint32_t *indexes = memory_new(view->tree.branches.count, sizeof *indexes);
	uint32_t count = 0;

	json_literal(out, "graph", "[");
	for (size_t i = 1; i < view->tree.branches.count; i++) {
		uint32_t parent = branches[i].parent;
		indexes[i] = LEFT_OUT;
		if (indexes[parent] == LEFT_OUT ||
		    i - branches[parent].first_child >= report_print_limit(view, SIZE_MAX))
			continue;

		size_t start = item_open(out, !count);
		indexes[i] = count++;
		if (parent)
			json_number(out, "parent", indexes[parent]);
		else
			json_literal(out, "parent", "null");
		branch_add(view, &branches[i]);
		json_enclose(out, start);
		TRY(output_relieve(view->output));
	}
	buffer_add_char(out, ']');
	return NULL;
}

static void table_add(struct report_view *view, const struct histogram_settings *settings)
{
	struct buffer *out = &view->output->buffer;

	json_open(out, "table");
	json_literal(out, "events", "[");
	for (size_t event = 0; event < settings->event_count; event++) {
		struct event_total total = profile_total(view->profile, settings->events[event]);
		size_t start = item_open(out, !event);

		json_text(out, "name", settings->events[event]->name);
		json_number(out, "samples", total.weight.samples);
		json_number(out, "period", total.weight.period);
		if (profile_uses_stacks(view->profile))
			json_number(out, "cut_stacks", total.cut);
		json_enclose(out, start);
	}
	buffer_add_string(out, "]}\n");
}

void report_json_start(struct report_view *view)
{
	enum subject subject = view->profile->settings.layout->subject;
	const struct graph_settings *graph = &view->profile->settings.graph;
	struct buffer *out = &view->output->buffer;

	json_open(out, "report");
	json_number(out, "lost_samples", view->lost_samples);
	if (subject != SUBJECT_SAMPLES)
		json_word(out, "mode", subject == SUBJECT_BRANCHES ? "branch" : "mem");
	json_text(out, "graph_order",
		  !graph->mode		? NULL
		  : graph->from_callers ? "caller"
					: "callee");
	buffer_add_string(out, "}\n");
}

struct error *report_json(struct report_view *view, const struct histogram *histogram)
{
	struct buffer *out = &view->output->buffer;

	table_add(view, &histogram->settings);
	for (size_t rank = 0; rank < histogram->order.count; rank++) {
		const struct row *row = histogram_row(histogram, rank);
		if (!row_is_shown(histogram, row))
			continue;
		json_open(out, "row");
		keys_add(view, histogram, row);
		sums_add(view, histogram, row);
		if (view->profile->settings.graph.mode) {
			call_tree_build(&view->tree, histogram, row);
			TRY(graph_add(view));
		}
		buffer_add_string(out, "}\n");
		TRY(output_relieve(view->output));
	}
	return NULL;
}
