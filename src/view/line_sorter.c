#include "view/line_sorter.h"

void line_sorter_hold(struct line_sorter *sorter, uint64_t time, struct buffer *out, size_t start)
{
	*VECTOR_ADD(&sorter->lines) =
		(struct held_line){ time, sorter->text.size, out->size - start };
	buffer_add(&sorter->text, out->data + start, out->size - start);
	out->size = start;
}

static int line_compare(const void *left, const void *right)
{
	const struct held_line *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->start, b->start);
}

void line_sorter_release(struct line_sorter *sorter, uint64_t up_to, struct buffer *out)
{
	struct buffer old = sorter->text;
	size_t kept = 0;

	if (!sorter->lines.count)
		return;
	qsort(sorter->lines.items, sorter->lines.count, sizeof(struct held_line), line_compare);
	sorter->text = sorter->spare;
	VECTOR_EACH(line, &sorter->lines) {
		bool stays = line->time > up_to;
		size_t start = sorter->text.size;
		buffer_add(stays ? &sorter->text : out, old.data + line->start, line->size);
		if (stays)
			sorter->lines.items[kept++] =
				(struct held_line){ line->time, start, line->size };
	}
	sorter->lines.count = kept;
	sorter->spare = (struct buffer){ old.data, 0, old.capacity };
}

void line_sorter_cleanup(struct line_sorter *sorter)
{
	buffer_cleanup(&sorter->text);
	buffer_cleanup(&sorter->spare);
	free(sorter->lines.items);
}
