/* What the text and the browser have in common. */
#include <inttypes.h>

#include "analysis/histogram.h"
#include "base/escape.h"
#include "view/annotation.h"

#define USUAL_BYTES 7 /* few instructions are longer */

static const struct {
	const char *heading;
	int width;
} values[SHOWS_COUNT] = {
	[SHOWS_PERCENT] = { "Percent", 8 },
	[SHOWS_PERIOD] = { "Period", 12 },
	[SHOWS_SAMPLES] = { "Samples", 8 },
};

void annotation_rows_list(const struct annotation_view *view, annotation_rows *rows)
{
	const struct annotated *last = NULL; /* that had a line */

	rows->count = 0;
	VECTOR_EACH(annotated, &view->annotation->instructions) {
		if (annotated->line && !view->style->hides_source) {
			bool moves = !last || annotated->inlined != last->inlined ||
				     annotated->line->file != last->line->file;
			if (moves)
				*VECTOR_ADD(rows) =
					(struct annotation_row){ ROW_FUNCTION, annotated };
			if (moves || annotated->line != annotated[-1].line)
				*VECTOR_ADD(rows) =
					(struct annotation_row){ ROW_SOURCE, annotated };
			last = annotated;
		}
		*VECTOR_ADD(rows) = (struct annotation_row){ ROW_INSTRUCTION, annotated };
	}
}

static double event_percent(const struct annotation_view *view, const struct weight *weights,
			    size_t event)
{
	struct weight whole = view->style->is_global ? heat_total(view->heat, event)
						     : view->annotation->totals[event];

	return view->style->counts_hits ? percent_of(weights[event].samples, whole.samples)
					: percent_of(weights[event].period, whole.period);
}

double annotation_percent(const struct annotation_view *view, const struct weight *weights)
{
	double most = 0;

	for (size_t i = 0; i < view->event_count; i++)
		most = MAX(most, event_percent(view, weights, view->events[i]->index));
	return most;
}

void annotation_values(struct buffer *out, const struct annotation_view *view,
		       const struct annotation_row *row)
{
	enum annotation_value value = view->style->value;
	const struct weight *weights =
		row->kind == ROW_INSTRUCTION ? row->annotated->weights : NULL;
	int width = values[value].width;

	for (size_t i = 0; i < view->event_count; i++) {
		size_t event = view->events[i]->index;
		if (!weights)
			buffer_add_spaces(out, width);
		else if (value == SHOWS_PERCENT)
			buffer_printf(out, "%*.2f", width, event_percent(view, weights, event));
		else
			buffer_printf(out, " %*" PRIu64, width - 1,
				      value == SHOWS_PERIOD ? weights[event].period
							    : weights[event].samples);
	}
}

void annotation_heading(struct buffer *out, const struct annotation_view *view)
{
	enum annotation_value value = view->style->value;

	buffer_printf(out, " %-*s", values[value].width * (int)view->event_count - 1,
		      values[value].heading);
}

void annotation_basis(struct buffer *out, const struct annotation_view *view)
{
	uint64_t samples = view->annotation->totals[view->events[0]->index].samples;

	buffer_printf(out, "(%" PRIu64 " samples, percent: %s %s)", samples,
		      view->style->is_global ? "global" : "local",
		      view->style->counts_hits ? "hits" : "period");
}

static void file_add(struct buffer *out, const struct annotation_style *style, const char *file)
{
	escape_message(out, bytes_of(style->full_paths ? file : basename(file)));
}

void annotation_location(struct buffer *out, const struct annotation_style *style,
			 const struct annotated_line *line)
{
	file_add(out, style, line->file);
	buffer_printf(out, ":%u", line->number);
}

static void function_add(struct buffer *out, const struct annotation_view *view,
			 const struct annotated *annotated)
{
	escape_message(out, bytes_of(annotated->inlined ?: view->annotation->name));
	buffer_add_string(out, "(): ");
	file_add(out, view->style, annotated->line->file);
	if (annotated->line->doubt)
		buffer_printf(out, ", which %s", annotated->line->doubt);
}

/* Lines come in the order of the code, so their indentation would tell nothing. */
static void source_add(struct buffer *out, const struct annotation_view *view,
		       const struct annotated_line *line)
{
	if (!line->text) {
		annotation_location(out, view->style, line);
		return;
	}
	buffer_printf(out, "%-4u", line->number);
	for (const char *at = line->text + strspn(line->text, " \t"); *at; at += strspn(at, "\t")) {
		size_t size = strcspn(at, "\t");
		buffer_add_char(out, ' ');
		escape_message(out, (struct bytes){ (const uint8_t *)at, size });
		at += size;
	}
}

static void instruction_add(struct buffer *out, const struct annotation_view *view,
			    const struct annotated *annotated)
{
	const struct instruction *instruction = &annotated->instruction;
	uint64_t last = view->annotation->start + view->annotation->size - 1;
	int digits = (67 - __builtin_clzll(last | 1)) / 4;

	buffer_printf(out, "  %*" PRIx64 ":   ", digits, instruction->address);
	if (view->style->shows_bytes) {
		for (size_t i = 0; i < instruction->size; i++)
			buffer_printf(out, "%02x ", instruction->bytes[i]);
		buffer_add_spaces(out, 3 * (USUAL_BYTES - MIN(instruction->size, USUAL_BYTES)) + 1);
	}
	escape_message(out, bytes_of(instruction->size ? annotated->text : "[no code]"));
}

void annotation_body(struct buffer *out, const struct annotation_view *view,
		     const struct annotation_row *row)
{
	if (row->kind == ROW_FUNCTION)
		function_add(out, view, row->annotated);
	else if (row->kind == ROW_SOURCE)
		source_add(out, view, row->annotated->line);
	else
		instruction_add(out, view, row->annotated);
}
