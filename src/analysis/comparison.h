/*
 * Two recordings, summed into the same rows. Rows are matched by their names, since the two have
 * nothing else in common. There is a table for each event.
 */
#pragma once

#include "analysis/profile.h"
#include "analysis/weigher.h"

enum side {
	BEFORE,
	AFTER,
	SIDES,
};

struct cost {
	uint64_t period, samples;
	double variance; /* of the period, as an estimate of what was really spent */
};

struct change {
	struct cost of[SIDES];
	uint32_t row; /* in the order of their first samples */
};

int64_t change_amount(const struct change *change);
/* How far sampling alone may have moved it: three standard deviations. */
double change_noise(const struct change *change);
bool change_is_noise(const struct change *change);
/* Whether it grew by more than that share of what it was, even with the noise taken off. */
bool change_exceeds(const struct change *change, double percent);

struct compared_cell {
	const char *text; /* or NULL */
	uint64_t number;  /* a CPU; or the offset of code without a name, if those are kept */
	bool in_kernel;
};

struct compared_event {
	const struct perf_event *events[SIDES];
	struct change total;   /* of the selected samples */
	uint64_t whole[SIDES]; /* the period of all of them */
	uint64_t left_out;     /* of the baseline, by only_pairs: perf takes it off the whole */
	VECTOR(struct change) changes;
	VECTOR(struct compared_cell) cells; /* by row and column */
	struct tuples keys;
};

/* Set the first three members; the rest starts as zero. */
struct comparison {
	const struct layout *layout;	 /* of keys for which column_is_comparable() */
	struct profile *profiles[SIDES]; /* borrowed, to make the cells; they get no samples */
	bool keeps_offsets;		 /* or else a binary's code without names is one row */

	VECTOR(struct compared_event) tables;
	struct strings texts;
	struct map own_texts; /* by a recording's own copy */
};

void comparison_cleanup(struct comparison *comparison);

/* Whether two runs may agree on it, and it needs no stack. */
bool column_is_comparable(const struct column *column);

void comparison_pair(struct comparison *comparison, const struct perf_event *before,
		     const struct perf_event *after);
/* Returns false if its event is in no pair. */
bool comparison_add(struct comparison *comparison, enum side side, const struct observation *sample,
		    enum activity activity);

static inline const struct compared_cell *change_cells(const struct comparison *comparison,
						       const struct compared_event *table,
						       const struct change *change)
{
	return &table->cells.items[change->row * comparison->layout->count];
}
