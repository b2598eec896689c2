#include "view/stat_view.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/escape.h"
#include "view/stat_line.h"
#include "view/text.h"

#define INTERVALS_PER_HEADING 25
#define LONGEST_BAR 60

/* A thread that had ended before an interval began has no part in it. */
static bool row_is_shown(const struct sheet *sheet, const struct sheet_row *row)
{
	for (size_t i = 0; i < sheet->events->count; i++)
		if (row->cells[i].value.count || row->cells[i].enabled.mean)
			return true;
	return sheet->aggregation != AGGREGATE_THREAD || row == sheet->rows.items;
}

static void cell_add(struct buffer *out, struct stat_line *line, size_t row, size_t event)
{
	line->row = &line->sheet->rows.items[row];
	line->event = event;
	if ((line->row->cells[event].kind != COUNT_ABSENT &&
	     row_is_shown(line->sheet, line->row)) ||
	    line->sheet->aggregation == AGGREGATE_ALL)
		stat_line_add(out, line);
}

struct rank {
	long double count;
	size_t row;
};

static int rank_compare(const void *first, const void *second)
{
	const struct rank *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: COMPARE(a->row, b->row);
}

/* Sums go row by row. CPUs and threads go event by event, the busiest thread first. */
static void lines_add(struct buffer *out, struct stat_line line)
{
	const struct sheet *sheet = line.sheet;
	size_t rows = sheet->rows.count, events = sheet->events->count;
	bool by_thread = sheet->aggregation == AGGREGATE_THREAD;

	if (!by_thread && sheet->aggregation != AGGREGATE_CPU) {
		for (size_t i = 0; i < rows * events; i++)
			cell_add(out, &line, i / events, i % events);
		return;
	}

	AUTO_FREE struct rank *ranks = memory_new(rows + 1, sizeof *ranks);
	for (size_t event = 0; event < events; event++) {
		for (size_t i = 0; i < rows; i++)
			ranks[i] = (struct rank){
				by_thread ? sheet->rows.items[i].cells[event].value.mean : 0, i
			};
		qsort(ranks, rows, sizeof *ranks, rank_compare);
		for (size_t i = 0; i < rows; i++)
			cell_add(out, &line, ranks[i].row, event);
	}
}

void stat_interval_add(struct buffer *out, const struct stat_style *style,
		       const struct sheet *sheet, uint64_t number, uint64_t time)
{
	char stamp[32];

	snprintf(stamp, sizeof stamp, "%" PRIu64 ".%09" PRIu64, time / SECOND, time % SECOND);
	if (stat_style_is_text(style) && number % INTERVALS_PER_HEADING == 0)
		buffer_printf(out, "#           time%scounts unit events\n",
			      stat_line_heading(sheet->aggregation));
	lines_add(out, (struct stat_line){ style, sheet, stamp });
}

static void table_add(struct buffer *out, const struct sheet *sheet, double mean, int decimals)
{
	int indent = MAX(17 - snprintf(NULL, 0, "%.*f", decimals, mean), 0) + 1;

	buffer_printf(out, "%*s# Table of individual measurements:\n", indent, "");
	VECTOR_EACH(duration, &sheet->durations) {
		double run = (double)*duration / SECOND;
		double bar = run ? 1 + fabs(100 * (run - mean) / run) / 5 : 1;
		buffer_printf(out, " %17.*f (%+.*f) ", decimals, run, decimals, run - mean);
		text_repeat(out, '#', (size_t)MIN(bar, LONGEST_BAR));
		buffer_add_char(out, '\n');
	}
	buffer_printf(out, "\n%*s# Final result:\n", indent, "");
}

static void footer_add(struct buffer *out, const struct stat_style *style,
		       const struct sheet *sheet)
{
	const struct average *times = sheet->times;
	double mean = (double)times[TOOL_DURATION].mean / SECOND;
	double error = average_error(&times[TOOL_DURATION]) / SECOND;

	if (sheet->events->count)
		buffer_add_char(out, '\n');
	if (sheet->durations.count > 1) {
		/* Three digits of the error. */
		int decimals = error ? 2 + (int)MAX(ceil(-log10(error)), 0) : 9;
		if (style->table)
			table_add(out, sheet, mean, decimals);
		buffer_printf(out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n",
			      decimals, mean, decimals, error,
			      average_noise(&times[TOOL_DURATION]));
		return;
	}
	buffer_printf(out, " %17.9f seconds time elapsed\n\n", mean);
	if (style->shows_usage && times[TOOL_USER].count)
		buffer_printf(out, " %17.9Lf seconds user\n %17.9Lf seconds sys\n\n\n",
			      times[TOOL_USER].mean / SECOND, times[TOOL_SYSTEM].mean / SECOND);
}

void stat_totals_add(struct buffer *out, const struct stat_style *style, const struct sheet *sheet,
		     const char *subject, bool follows_intervals)
{
	bool is_marked = follows_intervals && style->separator && !style->plain_summary;

	if (stat_style_is_text(style)) {
		buffer_add_string(out, "\n Performance counter stats for ");
		escape_message(out, bytes_of(subject));
		if (sheet->durations.count > 1)
			buffer_printf(out, " (%zu runs)", sheet->durations.count);
		buffer_add_string(out, ":\n\n");
	}
	lines_add(out, (struct stat_line){ style, sheet, is_marked ? "summary" : NULL });
	if (stat_style_is_text(style))
		footer_add(out, style, sheet);
}
