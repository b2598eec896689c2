#include "abi/counts.h"

static uint64_t excess(uint64_t whole, uint64_t part)
{
	return whole - MIN(whole, part);
}

void count_add(struct count *sum, const struct count *more)
{
	sum->value += more->value;
	sum->enabled += more->enabled;
	sum->running += more->running;
	sum->watched = MAX(sum->watched, more->watched);
	sum->kind = MAX(sum->kind, more->kind);
}

void count_subtract(struct count *count, const struct count *part)
{
	count->value = excess(count->value, part->value);
	count->enabled = excess(count->enabled, part->enabled);
	count->running = excess(count->running, part->running);
}

size_t counts_add_place(struct counts *counts, struct count_place place)
{
	*VECTOR_ADD(&counts->places) = place;
	for (size_t i = 0; i < counts->events->count; i++)
		*VECTOR_ADD(&counts->cells) = (struct count){ 0 };
	return counts->places.count - 1;
}

struct counts counts_advance(struct counts *before, const struct counts *now)
{
	struct counts change = { now->events, .times = now->times };

	before->events = now->events;
	VECTOR_EACH(place, &now->places)
		if (counts_add_place(&change, *place) == before->places.count)
			counts_add_place(before, *place);
	for (size_t i = 0; i < change.cells.count; i++) {
		struct count *cell = &change.cells.items[i], *earlier = &before->cells.items[i];
		*cell = now->cells.items[i];
		count_subtract(cell, earlier);
		cell->watched = excess(cell->watched, earlier->watched);
		*earlier = now->cells.items[i];
	}
	for (size_t i = 0; i < TOOL_COUNT; i++)
		change.times.of[i] = excess(now->times.of[i], before->times.of[i]);
	before->times = now->times;
	return change;
}

void counts_cleanup(struct counts *counts)
{
	free(counts->places.items);
	free(counts->cells.items);
}
