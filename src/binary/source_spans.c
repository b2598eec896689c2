#include "binary/source_spans.h"

static int span_compare(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end);
}

void spans_sort(span_list *spans)
{
	VECTOR_SORT(spans, span_compare);
	for (uint32_t i = 0, outer = NO_SPAN; i < spans->count; outer = i++) {
		while (outer != NO_SPAN && spans->items[outer].end <= spans->items[i].start)
			outer = spans->items[outer].outer;
		spans->items[i].outer = outer;
	}
}

struct covering spans_find(const span_list *spans, uint64_t point)
{
	struct covering found = { NO_SPAN, NO_SPAN };
	uint32_t low = 0;

	for (uint32_t high = spans->count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (spans->items[middle].start <= point)
			low = middle + 1;
		else
			high = middle;
	}
	for (uint32_t at = low - 1; at != NO_SPAN; at = spans->items[at].outer) {
		const struct span *span = &spans->items[at];
		if (point >= span->end)
			continue;
		found.last = found.last == NO_SPAN ? span->number : MAX(found.last, span->number);
		found.first = MIN(found.first, span->number);
	}
	return found;
}
