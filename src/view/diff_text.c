#include <inttypes.h>

#include "base/escape.h"
#include "view/diff.h"
#include "view/text.h"

#define ADDRESS_DIGITS 16
#define MOST_MEASURES 5

struct sheet {
	const struct diff_view *view;
	const struct computation *how;
	const struct compared_event *table;
	bool is_time;
	struct buffer cell;
	const struct measure_column *measures[MOST_MEASURES];
	size_t measure_count;
	size_t key_widths[MOST_COLUMNS]; /* 0 for one that is hidden */
};

struct measure_column {
	const char *heading;
	size_t width;
	void (*add)(struct sheet *sheet, const struct change *change);
};

static void sheet_cleanup(struct sheet *sheet)
{
	buffer_cleanup(&sheet->cell);
}

static void relative_add(struct buffer *out, const struct change *change)
{
	double before = (double)change->of[BEFORE].period;

	if (before > 0)
		buffer_printf(out, "%+.1f%%", 100 * (double)change_amount(change) / before);
	else
		buffer_add_string(out, "new");
}

#define MEASURE(name) static void name(struct sheet *sheet, const struct change *change)

MEASURE(measure_before)
{
	text_add_amount(&sheet->cell, change->of[BEFORE].period, sheet->is_time);
}

MEASURE(measure_after)
{
	text_add_amount(&sheet->cell, change->of[AFTER].period, sheet->is_time);
}

MEASURE(measure_change)
{
	buffer_add_char(&sheet->cell, change_amount(change) < 0 ? '-' : '+');
	text_add_amount(&sheet->cell, imaxabs(change_amount(change)), sheet->is_time);
}

MEASURE(measure_relative)
{
	relative_add(&sheet->cell, change);
}

MEASURE(measure_noise)
{
	buffer_add_string(&sheet->cell, change_is_noise(change) ? "~" : "");
}

MEASURE(measure_baseline)
{
	if (change->of[BEFORE].samples)
		buffer_printf(&sheet->cell, sheet->view->style->separator ? "%.2f" : "%.2f%%",
			      computation_share(sheet->how, sheet->table, change, BEFORE));
}

MEASURE(measure_computed)
{
	long double value = computation_value(sheet->how, sheet->table, change);
	enum method method = sheet->how->method;

	if (!change->of[AFTER].samples)
		return;
	if (method == METHOD_DELTA || method == METHOD_DELTA_ABS)
		buffer_printf(&sheet->cell, "%+.2Lf%%", value);
	else if (!change->of[BEFORE].samples)
		buffer_add_string(&sheet->cell, "N/A");
	else
		buffer_printf(&sheet->cell, "%14.*Lf", method == METHOD_RATIO ? 6 : 0, value);
}

MEASURE(measure_formula)
{
	const struct computation *how = sheet->how;
	uint64_t before = change->of[BEFORE].period, after = change->of[AFTER].period;

	if (!change->of[AFTER].samples)
		return;
	if (how->method == METHOD_RATIO)
		buffer_printf(&sheet->cell, "%" PRIu64 " / %" PRIu64, after, before);
	else if (how->method == METHOD_WEIGHTED)
		buffer_printf(&sheet->cell,
			      "(%" PRIu64 " * %" PRId64 ") - (%" PRIu64 " * %" PRId64 ")", after,
			      how->weights[AFTER], before, how->weights[BEFORE]);
	else
		buffer_printf(&sheet->cell,
			      "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64
			      ")",
			      after, computation_whole(how, sheet->table, AFTER), before,
			      computation_whole(how, sheet->table, BEFORE));
}

MEASURE(measure_base_period)
{
	buffer_add_unsigned(&sheet->cell, change->of[BEFORE].period);
}

MEASURE(measure_period)
{
	if (change->of[AFTER].samples)
		buffer_add_unsigned(&sheet->cell, change->of[AFTER].period);
}

/* clang-format off */
static const struct measure_column cost_columns[] = {
	{ "Before",   14, measure_before },
	{ "After",    14, measure_after },
	{ "Change",   14, measure_change },
	{ "Relative",  9, measure_relative },
	{ "Noise",     5, measure_noise },
}, computed_columns[] = {
	[METHOD_DELTA]     = { "Delta",          7, measure_computed },
	[METHOD_DELTA_ABS] = { "Delta Abs",      9, measure_computed },
	[METHOD_RATIO]     = { "Ratio",         14, measure_computed },
	[METHOD_WEIGHTED]  = { "Weighted diff", 14, measure_computed },
},
	baseline_column    = { "Baseline",       8, measure_baseline },
	base_period_column = { "Base period",   14, measure_base_period },
	formula_column     = { "Formula",       70, measure_formula },
	period_column      = { "Period",        14, measure_period };
/* clang-format on */

static void measures_choose(struct sheet *sheet)
{
	const struct diff_style *style = sheet->view->style;
	const struct measure_column **next = sheet->measures;

	if (style->how.method == METHOD_COST) {
		for (size_t i = 0; i < COUNT_OF(cost_columns); i++)
			*next++ = &cost_columns[i];
	} else {
		*next++ = &baseline_column;
		if (style->periods)
			*next++ = &base_period_column;
		*next++ = &computed_columns[style->how.method];
		if (style->formula)
			*next++ = &formula_column;
		if (style->periods)
			*next++ = &period_column;
	}
	sheet->measure_count = next - sheet->measures;
}

static void key_add(struct sheet *sheet, size_t column, const struct change *change)
{
	const struct comparison *comparison = sheet->view->comparison;
	const struct column_kind *kind = comparison->layout->columns[column].kind;
	const struct compared_cell *cell = change_cells(comparison, sheet->table, change) + column;
	const char *separator = sheet->view->style->separator;
	struct buffer *out = &sheet->cell;

	if (kind->type == COLUMN_SYMBOL)
		buffer_add_string(out, cell->in_kernel ? "[k] " : "[.] ");
	if (kind->type == COLUMN_CPU)
		buffer_printf(out, "%03d", (int)cell->number);
	else if (kind->type == COLUMN_SYMBOL && !cell->text && comparison->keeps_offsets)
		buffer_printf(out, "%#.*" PRIx64, ADDRESS_DIGITS, cell->number);
	else
		escape_message(out, bytes_of(cell->text ?: kind->absent ?: "[unknown]"));
	text_mask_separator(out, 0, separator, '.');
}

/* As in perf, an address without a name makes room for another in the column of binaries. */
static void keys_fit(struct sheet *sheet)
{
	const struct comparison *comparison = sheet->view->comparison;
	const struct layout *layout = comparison->layout;
	const struct column *symbol = layout_find(layout, "symbol");
	const struct column *module = layout_find(layout, "dso");

	for (size_t i = 0; i < layout->count; i++) {
		size_t width = strlen(layout->columns[i].kind->heading);
		VECTOR_EACH(change, &sheet->table->changes) {
			const struct compared_cell *cells =
				change_cells(comparison, sheet->table, change);
			key_add(sheet, i, change);
			width = MAX(width, sheet->cell.size);
			sheet->cell.size = 0;
			if (&layout->columns[i] == module && !sheet->view->style->separator &&
			    !cells[(symbol ?: module) - layout->columns].text)
				width = MAX(width, ADDRESS_DIGITS);
		}
		sheet->key_widths[i] = sheet->view->hidden[i] ? 0 : width;
	}
}

enum alignment {
	ALIGN_LEFT,
	ALIGN_RIGHT,
};

/* Moves the cell to the output. */
static void cell_place(struct sheet *sheet, const char *lead, size_t width,
		       enum alignment alignment)
{
	const char *separator = sheet->view->style->separator;
	struct buffer *out = &sheet->view->output->buffer, *cell = &sheet->cell;
	size_t padding = MAX(width, cell->size) - cell->size;

	buffer_add_string(out, lead ?: separator ?: "  ");
	buffer_add_spaces(out, alignment == ALIGN_RIGHT ? padding : 0);
	if (cell->size)
		buffer_add(out, cell->data, cell->size);
	buffer_add_spaces(out, alignment == ALIGN_LEFT ? padding : 0);
	cell->size = 0;
}

static void row_add(struct sheet *sheet, const struct change *change)
{
	const struct layout *layout = sheet->view->comparison->layout;
	bool is_separated = sheet->view->style->separator;

	for (size_t i = 0; i < sheet->measure_count; i++) {
		sheet->measures[i]->add(sheet, change);
		cell_place(sheet, !i && is_separated ? "" : NULL, sheet->measures[i]->width,
			   is_separated ? ALIGN_LEFT : ALIGN_RIGHT);
	}
	for (size_t i = 0; i < layout->count; i++) {
		bool is_ragged = i + 1 == layout->count && layout->columns[i].kind->ragged;
		if (!sheet->key_widths[i])
			continue;
		key_add(sheet, i, change);
		cell_place(sheet, NULL, is_ragged ? 0 : sheet->key_widths[i], ALIGN_LEFT);
	}
	buffer_add_char(&sheet->view->output->buffer, '\n');
}

/* The dots under it, if `is_rule`. */
static void heading_place(struct sheet *sheet, const char *lead, const char *heading, size_t width,
			  enum alignment alignment, bool is_rule)
{
	buffer_add_string(&sheet->cell, is_rule ? "" : heading);
	while (is_rule && sheet->cell.size < width)
		buffer_add_char(&sheet->cell, '.');
	cell_place(sheet, lead, width, alignment);
}

static void headings_add(struct sheet *sheet, bool is_rule)
{
	const struct layout *layout = sheet->view->comparison->layout;

	for (size_t i = 0; i < sheet->measure_count; i++)
		heading_place(sheet, i ? NULL : "# ", sheet->measures[i]->heading,
			      sheet->measures[i]->width, ALIGN_RIGHT, is_rule);
	for (size_t i = 0; i < layout->count; i++)
		if (sheet->key_widths[i])
			heading_place(sheet, NULL, layout->columns[i].kind->heading,
				      sheet->key_widths[i], ALIGN_LEFT, is_rule);
	buffer_add_string(&sheet->view->output->buffer, is_rule ? "\n#\n" : "\n");
}

void diff_total_text(struct buffer *out, const struct compared_event *table)
{
	bool is_time = perf_event_counts_time(table->events[BEFORE]);

	text_add_amount(out, table->total.of[BEFORE].period, is_time);
	buffer_add_string(out, " before, ");
	text_add_amount(out, table->total.of[AFTER].period, is_time);
	buffer_add_string(out, " after (");
	relative_add(out, &table->total);
	buffer_add_string(out, "), with noise of up to ");
	text_add_amount(out, (uint64_t)change_noise(&table->total), is_time);
}

static void title_add(struct sheet *sheet)
{
	struct buffer *out = &sheet->view->output->buffer;

	buffer_add_string(out, sheet->view->tables_shown ? "\n# Event '" : "# Event '");
	escape_message(out, bytes_of(sheet->table->events[BEFORE]->name));
	buffer_add_string(out, "'\n");
	if (sheet->how->method == METHOD_COST) {
		buffer_add_string(out, "# Total: ");
		diff_total_text(out, sheet->table);
		buffer_add_string(out, "\n# A change marked ~ is within sampling noise.\n");
	}
	buffer_add_string(out, "#\n");
	headings_add(sheet, false);
	if (!sheet->view->style->separator)
		headings_add(sheet, true);
}

struct error *diff_text(struct diff_view *view, const struct compared_event *table)
{
	AUTO(sheet)
	struct sheet sheet = { view, &view->style->how, table,
			       perf_event_counts_time(table->events[BEFORE]) };

	measures_choose(&sheet);
	keys_fit(&sheet);
	if (!view->style->quiet)
		title_add(&sheet);
	VECTOR_EACH(change, &table->changes) {
		row_add(&sheet, change);
		TRY(output_relieve(view->output));
	}
	view->tables_shown++;
	return NULL;
}
