#include "analysis/count_sheet.h"

#include <math.h>

double cell_share(const struct sheet_cell *cell)
{
	return cell->enabled.mean ? (double)(100 * cell->running.mean / cell->enabled.mean) : 100;
}

static struct count_place place_blur(struct count_place place, enum aggregation aggregation)
{
	switch (aggregation) {
	case AGGREGATE_CPU:
		return (struct count_place){ .cpu = place.cpu };
	case AGGREGATE_CORE:
		return (struct count_place){ place.socket, place.die, place.core };
	case AGGREGATE_DIE:
		return (struct count_place){ place.socket, place.die };
	case AGGREGATE_SOCKET:
		return (struct count_place){ place.socket };
	case AGGREGATE_NODE:
		return (struct count_place){ .node = place.node };
	case AGGREGATE_THREAD:
		return place;
	default:
		return (struct count_place){ 0 };
	}
}

struct member {
	struct count_place row;
	size_t place;
};

/* Two threads may have had one tid, so they are told apart by their places. */
static int member_compare(const void *first, const void *second)
{
	const struct member *one = first, *other = second;
	const struct count_place *a = &one->row, *b = &other->row;

	if (a->tid)
		return COMPARE(one->place, other->place);
	return COMPARE(a->socket, b->socket) ?: COMPARE(a->die, b->die) ?: COMPARE(a->core, b->core) ?:
	       COMPARE(a->node, b->node) ?: COMPARE(a->cpu, b->cpu);
}

static void cell_add(const struct sheet *sheet, struct sheet_cell *cell, const struct count *sum)
{
	long double value = sum->value;

	cell->kind = MAX(cell->kind, sum->kind);
	average_add(&cell->enabled, sum->enabled);
	average_add(&cell->running, sum->running);
	if (!count_was_made(sum))
		return;
	if (!sheet->unscaled && sum->running < sum->enabled)
		value = roundl(value * sum->enabled / sum->running);
	average_add(&cell->value, value);
}

static void row_add(const struct sheet *sheet, struct sheet_row *row, const struct counts *counts,
		    const struct member *members, size_t count)
{
	for (size_t event = 0; event < sheet->events->count; event++) {
		struct sheet_cell *cell = &row->cells[event];
		struct count sum = { 0 };

		cell->places = 0;
		for (size_t i = 0; i < count; i++) {
			const struct count *part = counts_at(counts, members[i].place, event);
			count_add(&sum, part);
			cell->places += part->kind != COUNT_ABSENT;
		}
		cell_add(sheet, cell, &sum);
	}
}

void sheet_add_run(struct sheet *sheet, const struct counts *counts)
{
	size_t count = counts->places.count;
	AUTO_FREE struct member *members = memory_new(count + 1, sizeof *members);

	for (size_t i = 0; i < count; i++)
		members[i] =
			(struct member){ place_blur(counts->places.items[i], sheet->aggregation),
					 i };
	qsort(members, count, sizeof *members, member_compare);
	for (size_t first = 0, end = 1, row = 0; first < count; first = end++, row++) {
		while (end < count && !member_compare(&members[first], &members[end]))
			end++;
		if (row == sheet->rows.count)
			*VECTOR_ADD(&sheet->rows) =
				(struct sheet_row){ members[first].row,
						    memory_new(sheet->events->count + 1,
							       sizeof(struct sheet_cell)) };
		row_add(sheet, &sheet->rows.items[row], counts, members + first, end - first);
	}
	for (size_t i = 0; i < (counts->times.has_usage ? TOOL_COUNT : TOOL_USER); i++)
		average_add(&sheet->times[i], counts->times.of[i]);
	*VECTOR_ADD(&sheet->durations) = counts->times.of[TOOL_DURATION];
}

void sheet_cleanup(struct sheet *sheet)
{
	VECTOR_EACH(row, &sheet->rows)
		free(row->cells);
	free(sheet->rows.items);
	free(sheet->durations.items);
}
