/*
 * A profile of stripped code has a row for each address, and comparing those two at a time would
 * cost more than all else. So each criterion is made a number, and the rows are sorted by one after
 * another, the least telling first, by a stable radix sort.
 */
#include "analysis/row_order.h"

struct ticket {
	union cell key;
	uint32_t row;
};

struct ordering {
	const struct histogram *histogram;
	size_t count;
	struct ticket *tickets, *spare;
	uint64_t *keys; /* by row: what the next sort is by */
};

static void digit_sort(struct ordering *ordering, unsigned shift)
{
	struct ticket *from = ordering->tickets, *to = ordering->spare;
	size_t starts[UINT8_MAX + 2] = { 0 };

	for (size_t i = 0; i < ordering->count; i++)
		starts[(uint8_t)(from[i].key.number >> shift) + 1]++;
	for (size_t digit = 0; digit < UINT8_MAX; digit++)
		starts[digit + 1] += starts[digit];
	for (size_t i = 0; i < ordering->count; i++)
		to[starts[(uint8_t)(from[i].key.number >> shift)]++] = from[i];
	ordering->tickets = to;
	ordering->spare = from;
}

static void keys_sort(struct ordering *ordering)
{
	uint64_t varying = 0;

	for (size_t i = 0; i < ordering->count; i++) {
		ordering->tickets[i].key.number = ordering->keys[ordering->tickets[i].row];
		varying |= ordering->tickets[i].key.number ^ ordering->keys[0];
	}
	for (unsigned shift = 0; shift < 64; shift += 8)
		if ((uint8_t)(varying >> shift))
			digit_sort(ordering, shift);
}

static void measure_sort(struct ordering *ordering, enum measure measure)
{
	const struct histogram *histogram = ordering->histogram;
	const struct graph_settings *graph = &histogram->profile->settings.graph;
	const struct row *rows = histogram->rows.items;

	/* Of equal rows, a caller comes before its callee. */
	if (measure == MEASURE_CHILDREN && graph->mode) {
		for (size_t i = 0; i < ordering->count; i++)
			ordering->keys[i] = graph->from_callers ? ~rows[i].height : rows[i].height;
		keys_sort(ordering);
	}
	/* As in perf, the other events of a group break ties, but not by their Children. */
	for (size_t event = measure == MEASURE_CHILDREN ? 1 : histogram->settings.event_count;
	     event--;) {
		for (size_t i = 0; i < ordering->count; i++)
			ordering->keys[i] = ~row_sums(histogram, &rows[i], event)[measure];
		keys_sort(ordering);
	}
}

/* As in perf, a tracepoint's fields go downwards. What has no name comes last. */
static int name_compare(const void *first, const void *second, void *column)
{
	const char *a = ((const struct ticket *)first)->key.text;
	const char *b = ((const struct ticket *)second)->key.text;

	if (!a || !b)
		return COMPARE(!a, !b);
	return ((const struct column *)column)->event ? strverscmp(b, a) : strcmp(a, b);
}

/* Replaces each key, which is an interned name, with its rank among them. */
static void names_rank(struct ordering *ordering, const struct column *column)
{
	AUTO(tuples) struct tuples names = { .width = 1 };
	struct ticket *distinct = ordering->spare;

	for (size_t i = 0; i < ordering->count; i++)
		ordering->keys[i] = tuples_intern(&names, &ordering->keys[i]);
	for (size_t i = 0; i < names.count; i++)
		distinct[i] = (struct ticket){ { *tuples_get(&names, i) }, i };
	qsort_r(distinct, names.count, sizeof *distinct, name_compare, (void *)column);

	AUTO_FREE uint32_t *ranks = memory_new(names.count, sizeof *ranks);
	for (size_t i = 0; i < names.count; i++)
		ranks[distinct[i].row] = i;
	for (size_t i = 0; i < ordering->count; i++)
		ordering->keys[i] = ranks[ordering->keys[i]];
}

static void key_sort(struct ordering *ordering, const struct column *column)
{
	const struct histogram *histogram = ordering->histogram;
	const struct sites *sites = &histogram->profile->sites;
	const struct row *rows = histogram->rows.items;
	enum column_type type = column->kind->type;

	if (type == COLUMN_SYMBOL) {
		for (size_t i = 0; i < ordering->count; i++)
			ordering->keys[i] = row_site(histogram, &rows[i], column)->place->offset;
		keys_sort(ordering);
	}
	for (size_t i = 0; i < ordering->count; i++)
		ordering->keys[i] =
			type == COLUMN_SYMBOL
				? (uintptr_t)site_name(sites, row_site(histogram, &rows[i], column))
				: row_cell(histogram, &rows[i], column).number;
	for (size_t i = 0; type == COLUMN_ADDRESS && i < ordering->count; i++)
		ordering->keys[i] = histogram->profile->addresses.items[ordering->keys[i]].address;
	if (type == COLUMN_SYMBOL || type == COLUMN_TEXT || type == COLUMN_FIELD)
		names_rank(ordering, column);
	keys_sort(ordering);
}

void rows_order(struct histogram *histogram)
{
	const struct layout *layout = histogram->profile->settings.layout;
	size_t count = histogram->rows.count;

	if (!count)
		return;

	AUTO_FREE struct ticket *tickets = memory_new(2 * count, sizeof *tickets);
	AUTO_FREE uint64_t *keys = memory_new(count, sizeof *keys);
	struct ordering ordering = { histogram, count, tickets, tickets + count, keys };
	for (size_t i = 0; i < count; i++)
		tickets[i].row = i;
	for (size_t i = layout->count; i--;) {
		const struct column *column = &layout->columns[layout->order[i]];
		if (column->kind->type == COLUMN_MEASURE)
			measure_sort(&ordering, column->kind->measure);
		else
			key_sort(&ordering, column);
	}
	for (size_t i = 0; i < count; i++)
		*VECTOR_ADD(&histogram->order) = ordering.tickets[i].row;
}
