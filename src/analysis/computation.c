#include "analysis/computation.h"

#include <math.h>

#include "analysis/histogram.h"

uint64_t computation_whole(const struct computation *how, const struct compared_event *table,
			   enum side side)
{
	uint64_t whole = how->relative ? table->total.of[side].period : table->whole[side];

	return side == BEFORE ? whole - table->left_out : whole;
}

double computation_share(const struct computation *how, const struct compared_event *table,
			 const struct change *change, enum side side)
{
	return percent_of(change->of[side].period, computation_whole(how, table, side));
}

long double computation_value(const struct computation *how, const struct compared_event *table,
			      const struct change *change)
{
	long double before = change->of[BEFORE].period, after = change->of[AFTER].period;

	switch (how->method) {
	case METHOD_COST:
		return after - before;
	case METHOD_RATIO:
		return before > 0 ? after / before : 0;
	case METHOD_WEIGHTED:
		return before > 0 ? after * how->weights[AFTER] - before * how->weights[BEFORE] : 0;
	default:
		return computation_share(how, table, change, AFTER) -
		       computation_share(how, table, change, BEFORE);
	}
}

struct arrangement {
	const struct computation *how;
	const struct compared_event *table;
};

/* What comes first: for perf, a row that has a value at all; else a change that is real. */
static bool change_leads(const struct computation *how, const struct change *change)
{
	return how->method == METHOD_COST ? !change_is_noise(change)
					  : change->of[AFTER].samples > 0;
}

static long double change_rank(const struct arrangement *arrangement, const struct change *change)
{
	const struct computation *how = arrangement->how;
	long double value = computation_value(how, arrangement->table, change);

	/* The size of noise says nothing, but that a costly function did not change does. */
	if (how->method == METHOD_COST && change_is_noise(change))
		return change->of[BEFORE].period + change->of[AFTER].period;
	return how->method == METHOD_COST || how->method == METHOD_DELTA_ABS ? fabsl(value) : value;
}

static int change_compare(const void *first, const void *second, void *arrangement)
{
	const struct computation *how = ((struct arrangement *)arrangement)->how;
	const struct change *a = first, *b = second;
	int by_method = COMPARE(change_leads(how, b), change_leads(how, a));
	int by_baseline = COMPARE(b->of[BEFORE].period, a->of[BEFORE].period);

	if (!by_method && (how->method == METHOD_COST || a->of[AFTER].samples))
		by_method = COMPARE(change_rank(arrangement, b), change_rank(arrangement, a));
	return (how->by_baseline ? by_baseline ?: by_method : by_method ?: by_baseline)
		       ?: COMPARE(a->row, b->row);
}

void computation_arrange(const struct computation *how, struct compared_event *table)
{
	size_t kept = 0;

	VECTOR_EACH(change, &table->changes)
		if (!how->only_pairs || (change->of[BEFORE].samples && change->of[AFTER].samples))
			table->changes.items[kept++] = *change;
		else
			table->left_out += change->of[BEFORE].period;
	table->changes.count = kept;
	if (kept)
		qsort_r(table->changes.items, kept, sizeof(struct change), change_compare,
			&(struct arrangement){ how, table });
}
