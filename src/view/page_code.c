/* The page's source and instructions, as page/data.js describes them. */
#include <inttypes.h>

#include "view/json.h"
#include "view/page.h"

#define TAB_WIDTH 4
/* Lines without code are shown where at most so many lie between two that have some. */
#define LONGEST_GAP 12

struct lister {
	struct buffer *out;
	struct hot_code *code;
	const struct annotation *annotation;
	struct map rows; /* by line: the index of its row */
	size_t row_count;
};

static void lister_cleanup(struct lister *lister)
{
	map_free_values(&lister->rows);
}

static void comma_add(struct buffer *out)
{
	if (out->data[out->size - 1] != '[')
		buffer_add_char(out, ',');
}

static void name_member_add(struct buffer *out, const char *key, const char *name)
{
	json_key(out, key);
	page_add_name(out, name);
}

static void source_add(struct buffer *out, const char *text)
{
	AUTO(buffer) struct buffer spaced = { 0 };

	for (; *text; text++) {
		do
			buffer_add(&spaced, *text == '\t' ? " " : text, 1);
		while (*text == '\t' && spaced.size % TAB_WIDTH);
	}
	buffer_add_char(&spaced, '\0');
	name_member_add(out, "text", spaced.data);
}

static void row_add(struct lister *lister, const struct annotated_line *line)
{
	struct buffer *out = lister->out;

	comma_add(out);
	buffer_printf(out, "{\"number\":%u", line->number);
	name_member_add(out, "file", line->file);
	json_number(out, "weight", line->weights ? line->weights[lister->code->event].period : 0);
	if (line->text)
		source_add(out, line->text);
	if (line->doubt)
		name_member_add(out, "doubt", line->doubt);
	buffer_add_char(out, '}');
	lister->row_count++;
}

static void gap_fill(struct lister *lister, const struct annotated_line *above,
		     const struct annotated_line *below)
{
	const struct place place = { lister->annotation->module };

	if (above->file != below->file || below->number - above->number > LONGEST_GAP + 1)
		return;
	for (unsigned number = above->number + 1; number < below->number; number++) {
		const struct inlined source = { .file = above->file, number };
		const char *text = source_text(&lister->code->annotator.texts, &place, &source);
		if (text)
			row_add(lister, &(struct annotated_line){ source.file, number, text });
	}
}

/* The function's own file comes first. */
static int line_compare(const void *left, const void *right, void *own_file)
{
	const struct annotated_line *a = *(struct annotated_line *const *)left,
				    *b = *(struct annotated_line *const *)right;

	return COMPARE(a->file != own_file, b->file != own_file)
		       ?: strcmp(a->file, b->file) ?: COMPARE(a->number, b->number);
}

static void lines_add(struct lister *lister, struct annotation *annotation)
{
	struct annotated_line **lines = annotation->lines.items;

	json_literal(lister->out, "lines", "[");
	if (annotation->lines.count)
		qsort_r(lines, annotation->lines.count, sizeof(struct annotated_line *),
			line_compare, (void *)lines[0]->file);
	for (size_t i = 0; i < annotation->lines.count; i++) {
		if (i)
			gap_fill(lister, lines[i - 1], lines[i]);
		size_t *row = NEW(size_t);
		*row = lister->row_count;
		map_put(&lister->rows, (uintptr_t)lines[i], row);
		row_add(lister, lines[i]);
	}
	buffer_add_char(lister->out, ']');
}

static void instruction_add(const struct lister *lister, const struct annotated *annotated)
{
	struct buffer *out = lister->out;

	comma_add(out);
	buffer_printf(out, "{\"address\":\"%" PRIx64 "\"", annotated->instruction.address);
	name_member_add(out, "text", annotated->text);
	json_number(out, "weight", annotated->weights[lister->code->event].period);
	if (annotated->line)
		json_number(out, "line",
			    *(size_t *)map_get(&lister->rows, (uintptr_t)annotated->line));
	if (annotated->landing)
		json_number(out, "landing",
			    annotated->landing - lister->annotation->instructions.items);
	if (annotated->inlined)
		name_member_add(out, "inlined", annotated->inlined);
	buffer_add_char(out, '}');
}

static void listing_add(struct buffer *out, struct hot_code *code, struct annotation *annotation)
{
	AUTO(lister) struct lister lister = { out, code, annotation };

	comma_add(out);
	buffer_printf(out, "{\"weight\":%" PRIu64, annotation->totals[code->event].period);
	name_member_add(out, "name", annotation->name);
	name_member_add(out, "module", annotation->module->name);
	json_number(out, "undecoded", annotation->unknown_count);
	if (annotation->fault) {
		name_member_add(out, "fault", annotation->fault->message);
		name_member_add(out, "hint", annotation->fault->hint);
	}
	lines_add(&lister, annotation);
	json_literal(out, "instructions", "[");
	VECTOR_EACH(annotated, &annotation->instructions)
		instruction_add(&lister, annotated);
	buffer_add_string(out, "]}");
}

void page_add_code(struct buffer *out, struct hot_code *code)
{
	json_literal(out, "code", "{\"listings\":[");
	VECTOR_EACH(annotation, &code->annotations)
		listing_add(out, code, *annotation);
	buffer_add_char(out, ']');
	json_number(out, "weight", heat_total(&code->heat, code->event).period);
	buffer_add_char(out, '}');
}
