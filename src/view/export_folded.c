/* A line for each stack: its frames from the root, with semicolons between, and its weight. */
#include "analysis/flame.h"
#include "base/escape.h"
#include "view/export.h"
#include "view/text.h"

/* The format has no way to quote a semicolon. Its other writers make that a colon too. */
static void label_add(struct buffer *out, const char *text)
{
	size_t start = out->size;

	escape_message(out, bytes_of(text));
	text_mask_separator(out, start, ";", ':');
	buffer_add_char(out, ';');
}

struct error *export_folded(struct output *output, const struct export_input *export)
{
	AUTO(flame) struct flame flame = flame_make(export->timeline);
	AUTO(buffer) struct buffer labels = { 0 };
	AUTO(buffer) struct buffer line = { 0 };
	AUTO(id_list) id_list label_starts = { 0 };
	AUTO(id_list) id_list line_sizes = { 0 }; /* by depth: before the frame there */
	struct buffer *out = &output->buffer;

	*VECTOR_ADD(&label_starts) = 0;
	VECTOR_EACH(label, &flame.labels) {
		label_add(&labels, label->text);
		*VECTOR_ADD(&label_starts) = labels.size;
	}
	if (!labels.size)
		return NULL;
	VECTOR_EACH(node, &flame.nodes) {
		const uint32_t *start = &label_starts.items[node->label];
		line.size = *id_list_at(&line_sizes, node->depth);
		buffer_add(&line, labels.data + start[0], start[1] - start[0]);
		*id_list_at(&line_sizes, node->depth + 1) = line.size;
		if (!node->self)
			continue;
		buffer_add(out, line.data, line.size - 1);
		buffer_add_char(out, ' ');
		buffer_add_unsigned(out, node->self);
		buffer_add_char(out, '\n');
		TRY(output_relieve(output));
	}
	return NULL;
}
