#include "analysis/comparison.h"

#include <math.h>

#define DEVIATIONS 3
#define CELL_WORDS 3

int64_t change_amount(const struct change *change)
{
	return (int64_t)(change->of[AFTER].period - change->of[BEFORE].period);
}

double change_noise(const struct change *change)
{
	return DEVIATIONS * sqrt(change->of[BEFORE].variance + change->of[AFTER].variance);
}

bool change_is_noise(const struct change *change)
{
	return fabs((double)change_amount(change)) <= change_noise(change);
}

bool change_exceeds(const struct change *change, double percent)
{
	return (double)change_amount(change) - change_noise(change) >
	       (double)change->of[BEFORE].period * percent / 100;
}

void comparison_cleanup(struct comparison *comparison)
{
	VECTOR_EACH(table, &comparison->tables) {
		free(table->changes.items);
		free(table->cells.items);
		tuples_cleanup(&table->keys);
	}
	free(comparison->tables.items);
	strings_cleanup(&comparison->texts);
	map_cleanup(&comparison->own_texts);
}

bool column_is_comparable(const struct column *column)
{
	enum column_type type = column->kind->type;

	return (type == COLUMN_TEXT && strcmp(column->kind->name, "parent") != 0) ||
	       type == COLUMN_SYMBOL || type == COLUMN_CPU;
}

void comparison_pair(struct comparison *comparison, const struct perf_event *before,
		     const struct perf_event *after)
{
	*VECTOR_ADD(&comparison->tables) =
		(struct compared_event){ { before, after },
					 .keys.width = CELL_WORDS * comparison->layout->count };
}

static const char *text_own(struct comparison *comparison, const char *text)
{
	const char *own = map_get(&comparison->own_texts, (uintptr_t)text);

	if (text && !own) {
		own = strings_intern(&comparison->texts, text, strlen(text));
		map_put(&comparison->own_texts, (uintptr_t)text, (char *)own);
	}
	return own;
}

static struct compared_cell cell_make(struct comparison *comparison, struct profile *profile,
				      const struct column *column, const struct observation *sample)
{
	const struct column_kind *kind = column->kind;
	const struct module *module = sample->leaf->module;
	union cell cell =
		kind->of_sample
			? kind->of_sample(profile, column, sample)
			: kind->of_site(profile, sites_of_leaf(&profile->sites, sample->leaf));

	if (kind->type == COLUMN_CPU)
		return (struct compared_cell){ .number = cell.number };
	if (kind->type == COLUMN_TEXT && !comparison->keeps_offsets && module &&
	    module->kind == MODULE_JIT && cell.text == module->name)
		cell.text = JIT_NAME; /* no two runs have the same pid */
	if (kind->type == COLUMN_TEXT)
		return (struct compared_cell){ text_own(comparison, cell.text) };

	const char *name = site_name(&profile->sites, &profile->sites.all.items[cell.number]);
	return (struct compared_cell){ text_own(comparison, name),
				       !name && comparison->keeps_offsets ? sample->leaf->offset
									  : 0,
				       sample->leaf->in_kernel };
}

static struct change *change_find(struct comparison *comparison, struct compared_event *table,
				  enum side side, const struct observation *sample)
{
	const struct layout *layout = comparison->layout;
	uint64_t key[MOST_COLUMNS * CELL_WORDS], *word = key;

	for (size_t i = 0; i < layout->count; i++) {
		struct compared_cell cell = cell_make(comparison, comparison->profiles[side],
						      &layout->columns[i], sample);
		*VECTOR_ADD(&table->cells) = cell;
		*word++ = (uintptr_t)cell.text;
		*word++ = cell.number;
		*word++ = cell.in_kernel;
	}

	uint32_t row = tuples_intern(&table->keys, key);
	if (row == table->changes.count)
		*VECTOR_ADD(&table->changes) = (struct change){ .row = row };
	table->cells.count = table->changes.count * layout->count;
	return &table->changes.items[row];
}

/*
 * A sample that stands for p events had one chance in p, which gives it a variance of p(p - 1):
 * none, if every event is sampled. A wait is measured whole, and yet no run repeats it exactly. So
 * it gets the variance that the clock's samples would have had over the same time.
 */
static double sample_variance(const struct perf_record *sample, enum activity activity)
{
	uint64_t period = sample->sample.period;
	uint64_t odds = activity == ACTIVITY_RUNNING ? period : attr_interval(&sample->event->attr);

	return (double)period * (double)(MAX(odds, 1) - 1);
}

static void cost_add(struct cost *cost, uint64_t period, double variance)
{
	*cost = (struct cost){ cost->period + period, cost->samples + 1,
			       cost->variance + variance };
}

bool comparison_add(struct comparison *comparison, enum side side, const struct observation *sample,
		    enum activity activity)
{
	uint64_t period = sample->record->sample.period;
	double variance = sample_variance(sample->record, activity);

	VECTOR_EACH(table, &comparison->tables) {
		if (table->events[side] != sample->record->event)
			continue;
		table->whole[side] += period;
		if (sample->selected) {
			cost_add(&table->total.of[side], period, variance);
			cost_add(&change_find(comparison, table, side, sample)->of[side], period,
				 variance);
		}
		return true;
	}
	return false;
}
