#include <inttypes.h>

#include "base/escape.h"
#include "view/report.h"
#include "view/text.h"

enum {
	SHARE_WIDTH = 8,
	COUNT_WIDTH = 12,
	ADDRESS_DIGITS = 16,
	TID_WIDTH = 8, /* with its colon */
};

struct table {
	struct report_view *view;
	const struct histogram *histogram;
	const struct layout *layout;
	struct shown_column {
		const struct column *column;
		const char *heading;
		size_t width;
		size_t cell_width; /* of a measure, for each event */
		bool is_fixed;	   /* by the user, so that text is cut to fit */
	} columns[MOST_COLUMNS];
	size_t count;
};

static void text_add(struct buffer *out, const char *text)
{
	escape_message(out, bytes_of(text));
}

static bool is_address(const struct table *table, const struct column *column, union cell cell)
{
	return column->kind->type == COLUMN_SYMBOL &&
	       !table->view->profile->sites.all.items[cell.number].function;
}

static void address_add(struct buffer *out, uint64_t address)
{
	buffer_add_string(out, address ? "0x" : "");

	char *text = buffer_reserve(out, ADDRESS_DIGITS);
	for (int digit = ADDRESS_DIGITS; digit--; address >>= 4)
		text[digit] = "0123456789abcdef"[address & 15];
	out->size += ADDRESS_DIGITS;
}

static void symbol_add(struct buffer *out, const struct sites *sites, const struct site *site)
{
	const char *name = site_name(sites, site);

	buffer_add_string(out, site->place->in_kernel ? "[k] " : "[.] ");
	if (name)
		text_add(out, name);
	else
		address_add(out, site->place->offset);
}

static void named_address_add(struct buffer *out, const struct named_address *named, bool is_data)
{
	buffer_add(out, (char[]){ '[', named->mark, ']', ' ' }, 4);
	if (named->name)
		text_add(out, named->name);
	else
		address_add(out, named->address);
	if (named->name && (named->offset || is_data))
		buffer_printf(out, "+0x%" PRIx64, named->offset);
}

size_t report_cell(struct report_view *view, const struct column *column, union cell cell)
{
	struct buffer *out = &view->scratch;
	bool fine = view->style->nanoseconds;

	out->size = 0;
	switch (column->kind->type) {
	case COLUMN_TASK:
		buffer_printf(out, "%*d:", TID_WIDTH - 1, (int)cell.number);
		text_add(out, profile_thread_name(view->profile, cell.number));
		break;
	case COLUMN_SYMBOL:
		symbol_add(out, &view->profile->sites,
			   &view->profile->sites.all.items[cell.number]);
		break;
	case COLUMN_CPU:
		buffer_printf(out, "%03d", (int)cell.number);
		break;
	case COLUMN_TIME:
		buffer_printf(out, "%" PRIu64 ".%0*" PRIu64, cell.number / SECOND, fine ? 9 : 6,
			      cell.number % SECOND / (fine ? 1 : 1000));
		break;
	case COLUMN_NUMBER:
	case COLUMN_TOTAL:
		if (cell.number || !column->kind->absent)
			buffer_add_unsigned(out, cell.number);
		else
			buffer_add_string(out, column->kind->absent);
		break;
	case COLUMN_ADDRESS:
		named_address_add(out, &view->profile->addresses.items[cell.number],
				  column->kind->is_data);
		break;
	default:
		text_add(out, cell.text ?: column->kind->absent);
	}
	return out->size;
}

/* Before any row is looked at. */
static size_t key_least_width(const struct table *table, const struct column *column)
{
	if (column->kind->type == COLUMN_TIME)
		return table->view->style->nanoseconds ? 16 : 12;
	if (column->kind->type == COLUMN_FIELD)
		return column->field.is_text ? column->field.size : 2 + 2 * column->field.size;
	return column->kind->least_width;
}

/* As in perf, rows that are not shown count too. */
static size_t key_width(const struct table *table, const struct column *column)
{
	const struct report_style *style = table->view->style;
	const struct column *symbol = table->histogram->symbol;
	bool fits_addresses = column == layout_find(table->layout, "dso") && !style->separator &&
			      !style->widths.count;
	size_t width = key_least_width(table, column);
	uint64_t last = UINT64_MAX;

	VECTOR_EACH(row, &table->histogram->rows) {
		union cell cell = row_cell(table->histogram, row, column);
		if (is_address(table, column, cell))
			width = MAX(width, strlen("[.] 0x") + ADDRESS_DIGITS);
		else if (cell.number != last)
			width = MAX(report_cell(table->view, column, cell), width);
		if (fits_addresses && width < ADDRESS_DIGITS &&
		    (symbol ? is_address(table, symbol, row_cell(table->histogram, row, symbol))
			    : !cell.text))
			width = MAX(width, ADDRESS_DIGITS);
		last = cell.number;
	}
	return width;
}

const char *report_heading(const struct layout *layout, const struct column *column)
{
	const struct column_kind *kind = column->kind;

	if (kind->is_share && kind->measure == MEASURE_SELF && layout->overhead_is_self)
		return "Self";
	if (layout->overhead_is_latency && !strcmp(kind->name, "overhead"))
		return "Latency";
	return column->field.name ?: kind->heading;
}

static struct shown_column column_fit(const struct table *table, const struct column *column,
				      size_t fixed)
{
	const struct column_kind *kind = column->kind;
	struct shown_column shown = { column, report_heading(table->layout, column),
				      .is_fixed = fixed };

	if (kind->type != COLUMN_MEASURE) {
		shown.width = fixed ?: key_width(table, column);
		shown.width = fixed ?: MAX(shown.width, strlen(shown.heading));
		return shown;
	}

	size_t usual = kind->is_share ? SHARE_WIDTH : COUNT_WIDTH;
	size_t events = table->histogram->settings.event_count;
	shown.cell_width = table->view->style->separator ? 0 : fixed ?: usual;
	shown.width =
		MAX(MAX(fixed, events > 1 || !fixed ? events * usual : 0), strlen(shown.heading));
	return shown;
}

static void table_fit(struct table *table)
{
	const struct report_view *view = table->view;
	const struct layout *layout = table->layout;
	size_t keys_left = layout->key_count;

	for (size_t i = 0; i < layout->count; i++)
		keys_left -= view->only[i] != NULL;
	for (size_t i = 0; i < layout->count; i++) {
		size_t fixed = i < view->style->widths.count ? view->style->widths.items[i] : 0;
		if (!(view->only[i] && keys_left) &&
		    column_applies(&layout->columns[i], table->histogram->settings.events[0]))
			table->columns[table->count++] =
				column_fit(table, &layout->columns[i], fixed);
	}
}

void report_percent(struct buffer *out, double percent, size_t width)
{
	double scaled = percent * 100 + 0.5;
	uint64_t hundredths = percent <= 100 ? (uint64_t)scaled : 0;
	double excess = scaled - (double)hundredths;

	/* printf() is slow, but only it can round what is all but halfway. */
	if (excess < 1e-6 || excess > 1 - 1e-6) {
		buffer_printf(out, "%*.2f%%", MAX((int)width - 1, 0), percent);
		return;
	}

	size_t length = strlen("0.00%") + (hundredths >= 1000) + (hundredths >= 10000);
	buffer_add_spaces(out, MAX(width, length) - length);
	buffer_add_unsigned(out, hundredths / 100);
	buffer_add(out,
		   (char[]){ '.', (char)('0' + hundredths / 10 % 10), (char)('0' + hundredths % 10),
			     '%' },
		   4);
}

static void measure_add(const struct table *table, const struct shown_column *shown,
			const struct row *row)
{
	const struct column_kind *kind = shown->column->kind;
	struct buffer *out = &table->view->output->buffer;
	int width = (int)shown->cell_width;

	for (size_t event = 0; event < table->histogram->settings.event_count; event++) {
		uint64_t sum = row_sums(table->histogram, row, event)[kind->measure];
		buffer_add_char(out, ' ');
		if (kind->is_share)
			report_percent(out,
				       percent_of(sum, histogram_total(table->histogram, event)),
				       MAX(width - 1, 0));
		else
			buffer_printf(out, "%*" PRIu64, MAX(width - 1, 0), sum);
	}
}

/* Adds the scratch buffer. A separator within it becomes a dot, so that fields stay apart. */
static void scratch_add(struct report_view *view, size_t most)
{
	struct buffer *out = &view->output->buffer;
	size_t size = MIN(view->scratch.size, most);
	const char *text = buffer_reserve(&view->scratch, 0) - view->scratch.size;

	while (size && size < view->scratch.size && (text[size] & 0xc0) == 0x80)
		size--;
	buffer_add(out, text, size);
	text_mask_separator(out, out->size - size, view->style->separator, '.');
}

static void key_add(const struct table *table, const struct shown_column *shown,
		    const struct row *row)
{
	struct report_view *view = table->view;
	const struct column *column = shown->column;
	union cell cell = row_cell(table->histogram, row, column);
	size_t length = report_cell(view, column, cell);

	if (column->kind->type == COLUMN_FIELD && length < shown->width)
		buffer_add_spaces(&view->output->buffer, shown->width - length);
	scratch_add(view,
		    shown->is_fixed && !is_address(table, column, cell) ? shown->width : length);
	if (column->kind->type == COLUMN_SYMBOL &&
	    view->profile->sites.all.items[cell.number].inlined)
		buffer_add_string(&view->output->buffer, INLINED_SUFFIX);
}

static void row_add(const struct table *table, const struct row *row)
{
	const char *separator = table->view->style->separator;
	const struct column *last = &table->layout->columns[table->layout->count - 1];
	struct buffer *out = &table->view->output->buffer;

	for (size_t i = 0; i < table->count; i++) {
		const struct shown_column *shown = &table->columns[i];
		const struct column_kind *kind = shown->column->kind;
		if (i || !separator)
			buffer_add_string(out, separator ?: "  ");

		size_t start = out->size;
		if (kind->type == COLUMN_MEASURE)
			measure_add(table, shown, row);
		else
			key_add(table, shown, row);
		if (shown->column != last || !(kind->ragged || kind->type == COLUMN_MEASURE))
			text_align_left(out, start, shown->width);
	}
	buffer_add_char(out, '\n');
}

static void headings_add(const struct table *table)
{
	struct report_view *view = table->view;
	struct buffer *out = &view->output->buffer;

	for (size_t i = 0; i < table->count; i++) {
		const struct shown_column *shown = &table->columns[i];
		enum column_type type = shown->column->kind->type;
		view->scratch.size = 0;
		text_add(&view->scratch, shown->heading);
		buffer_add_string(out, i ? view->style->separator ?: "  " : "# ");

		size_t start = out->size, length = MIN(view->scratch.size, shown->width);
		if (type == COLUMN_MEASURE || type == COLUMN_FIELD)
			buffer_add_spaces(out, shown->width - length);
		buffer_add(out, view->scratch.data, length);
		text_align_left(out, start, shown->width);
	}
	buffer_add_char(out, '\n');
	if (view->style->separator)
		return;
	for (size_t i = 0; i < table->count; i++) {
		buffer_add_string(out, i ? "  " : "# ");
		text_repeat(out, '.', table->columns[i].width);
	}
	buffer_add_string(out, "\n#\n");
}

static void events_add(struct buffer *out, const struct histogram_settings *settings)
{
	const struct perf_event *leader = settings->events[0];
	size_t count = settings->event_count;
	bool is_group = count > 1 && settings->events[count - 1]->leader == leader->index;

	buffer_add_string(out, count > 1 ? "events '" : "event '");
	if (is_group) {
		text_add(out, leader->group && *leader->group ? leader->group : "anon group");
		buffer_add_string(out, " { ");
	}
	for (size_t i = 0; i < count; i++) {
		buffer_add_string(out, i ? ", " : "");
		text_add(out, settings->events[i]->name);
	}
	buffer_add_string(out, is_group ? " }'" : "'");
}

static void title_add(struct report_view *view, const struct histogram_settings *settings)
{
	struct buffer *out = &view->output->buffer;
	const struct layout *layout = view->profile->settings.layout;
	struct weight total = { 0 };
	const char *unit = " KMG";

	for (size_t i = 0; i < settings->event_count; i++)
		weight_add(&total, profile_total(view->profile, settings->events[i]).weight);
	for (; total.samples > 1000 && unit[1]; unit++)
		total.samples /= 1000;
	buffer_printf(out, "# Samples: %" PRIu64 "%c of ", total.samples, *unit);
	events_add(out, settings);
	if (view->time_range)
		buffer_printf(out, " (time slices: %s)", view->time_range);
	if (layout->subject != SUBJECT_ACCESSES) {
		buffer_printf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", total.period);
		return;
	}
	buffer_printf(out, "\n# Total weight : %" PRIu64 "\n# Sort order   :", total.period);
	for (size_t i = 0, keys = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[layout->order[i]];
		const char *name = column->field.name ?: column->kind->name;
		if (column->kind->type == COLUMN_MEASURE)
			continue;
		buffer_add_char(out, keys++ ? ',' : ' ');
		text_add(out, strcmp(name, "symbol") ? name : "sym");
	}
	buffer_add_string(out, "\n#\n");
}

void report_text_start(struct report_view *view)
{
	const struct layout *layout = view->profile->settings.layout;
	struct buffer *out = &view->output->buffer;

	if (view->style->quiet)
		return;
	for (size_t i = 0; i < layout->count; i++) {
		if (!view->only[i])
			continue;
		buffer_printf(out, "# %s: ", layout->columns[i].kind->name);
		text_add(out, view->only[i]);
		buffer_add_char(out, '\n');
	}
	buffer_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", view->lost_samples);
}

struct error *report_text(struct report_view *view, const struct histogram *histogram)
{
	struct table table = { view, histogram, view->profile->settings.layout };

	table_fit(&table);
	if (!view->style->quiet) {
		title_add(view, &histogram->settings);
		headings_add(&table);
	}
	for (size_t rank = 0;
	     rank < MIN(histogram->order.count, view->style->row_limit ?: SIZE_MAX); rank++) {
		const struct row *row = histogram_row(histogram, rank);
		if (!row_is_shown(histogram, row))
			continue;
		row_add(&table, row);
		if (row->spans.count)
			TRY(report_graph(view, histogram, row));
		TRY(output_relieve(view->output));
	}
	buffer_add_string(&view->output->buffer, "\n\n");
	return NULL;
}
