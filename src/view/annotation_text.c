#include <inttypes.h>

#include "base/escape.h"
#include "view/annotation.h"
#include "view/text.h"

#define SUMMARY_RULE 46

struct ranked_line {
	const struct annotated_line *line;
	double percent;
};

static int ranked_line_compare(const void *left, const void *right)
{
	const struct ranked_line *a = left, *b = right;

	return COMPARE(b->percent, a->percent)
		       ?: strcmp(a->line->file, b->line->file)
		       ?: COMPARE(a->line->number, b->line->number);
}

static void summary_add(struct buffer *out, const struct annotation_view *view)
{
	VECTOR(struct ranked_line) ranked = { 0 };

	VECTOR_EACH(line, &view->annotation->lines) {
		double percent = annotation_percent(view, (*line)->weights);
		if (percent > WARM_PERCENT)
			*VECTOR_ADD(&ranked) = (struct ranked_line){ *line, percent };
	}
	VECTOR_SORT(&ranked, ranked_line_compare);
	buffer_add_string(out, "\nSorted summary for file ");
	escape_message(out, bytes_of(view->annotation->module->path));
	buffer_add_char(out, '\n');
	text_add_rule(out, SUMMARY_RULE);
	buffer_add_char(out, '\n');
	if (!ranked.count)
		buffer_printf(out, " No line of source has over %g%%\n", WARM_PERCENT);
	VECTOR_EACH(each, &ranked) {
		for (size_t i = 0; i < view->event_count; i++) {
			struct annotation_view single = { view->style, view->annotation, view->heat,
							  &view->events[i], 1 };
			buffer_printf(out, "%8.2f",
				      annotation_percent(&single, each->line->weights));
		}
		buffer_add_char(out, ' ');
		annotation_location(out, view->style, each->line);
		buffer_add_char(out, '\n');
	}
	free(ranked.items);
}

static void title_add(struct buffer *out, const struct annotation_view *view)
{
	const struct module *module = view->annotation->module;
	const char *group = view->events[0]->group;
	size_t start = out->size;

	annotation_heading(out, view);
	buffer_add_string(out, " |\tSource code & Disassembly of ");
	escape_message(out, bytes_of(view->style->full_paths ? module->path : module->name));
	buffer_add_string(out, " for ");
	if (view->event_count > 1) {
		escape_message(out, bytes_of(group && *group ? group : "anon group"));
		buffer_add_string(out, " { ");
	}
	for (size_t i = 0; i < view->event_count; i++) {
		buffer_add_string(out, i ? ", " : "");
		escape_message(out, bytes_of(view->events[i]->name));
	}
	buffer_add_string(out, view->event_count > 1 ? " } " : " ");
	annotation_basis(out, view);
	buffer_add_char(out, '\n');
	text_add_rule(out, out->size - start + 4); /* for the tab */
}

static void symbol_add(struct buffer *out, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;

	annotation_values(out, view, &(struct annotation_row){ ROW_FUNCTION });
	buffer_printf(out, " : %016" PRIx64 " <", annotation->start);
	escape_message(out, bytes_of(annotation->name));
	buffer_add_string(out, ">:\n");
}

static void row_add(struct buffer *out, const struct annotation_view *view,
		    const struct annotation_row *row)
{
	const struct annotated *annotated = row->annotated;
	double percent =
		row->kind == ROW_INSTRUCTION ? annotation_percent(view, annotated->weights) : 0;

	annotation_values(out, view, row);
	buffer_add_string(out, " : ");
	annotation_body(out, view, row);
	if (percent > WARM_PERCENT && view->style->sums_lines && annotated->line) {
		buffer_add_string(out, " // ");
		annotation_location(out, view->style, annotated->line);
	}
	buffer_add_char(out, '\n');
}

struct error *annotation_text(struct output *output, const struct annotation_view *view)
{
	AUTO(annotation_rows) annotation_rows rows = { 0 };

	if (view->style->sums_lines)
		summary_add(&output->buffer, view);
	title_add(&output->buffer, view);
	symbol_add(&output->buffer, view);
	annotation_rows_list(view, &rows);
	VECTOR_EACH(row, &rows) {
		row_add(&output->buffer, view, row);
		TRY(output_relieve(output));
	}
	return NULL;
}
