#include "stream/merge.h"

static struct error *side_fill(struct merge *merge, struct merge_side *side)
{
	if (side->next || side->is_dry)
		return NULL;
	TRY(side->source->next(side->source, &side->next));
	if (!side->next && side->is_behind) {
		side->is_behind = false;
		TRY(side->source->next(side->source, &side->next));
	}
	side->is_dry = !side->next;

	uint64_t first = side->source->first_time;
	if (first && (!merge->source.first_time || first < merge->source.first_time))
		merge->source.first_time = first;
	return NULL;
}

static struct error *merge_next(struct source *source, const struct record **ret)
{
	struct merge *merge = (struct merge *)source;
	struct merge_side *first = &merge->sides[0], *second = &merge->sides[1];

	TRY(side_fill(merge, first));
	TRY(side_fill(merge, second));
	if (!first->next ||
	    (second->next && record_place(second->next) < record_place(first->next)))
		first = second;
	*ret = first->next && record_place(first->next) <= merge->horizon ? TAKE(first->next)
									  : NULL;
	return NULL;
}

struct merge merge_of(struct source *first, struct source *second)
{
	return (struct merge){ { merge_next }, { { first }, { second } } };
}

void merge_advance(struct merge *merge, uint64_t horizon)
{
	merge->horizon = horizon;
	for (struct merge_side *side = merge->sides; side < merge->sides + 2; side++) {
		side->is_behind = side->next;
		side->is_dry = false;
	}
}
