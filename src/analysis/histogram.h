/* A profile's rows for one event, or for several side by side. Valid until it gains a sample. */
#pragma once

#include "analysis/profile.h"

/* Neighbouring sorted paths, and the depth at which a row's call graph enters them. */
struct span {
	uint32_t first, end, depth;
};

struct row {
	uint32_t height;	   /* of its call graph */
	VECTOR(struct span) spans; /* none unless it is shown with a call graph */
};

struct histogram_settings {
	const struct perf_event *const *events; /* the first has the call graphs */
	size_t event_count;
	double percent_limit;	  /* a row with less of the first event is not shown */
	bool graphs_start_at_row; /* even for its own samples, which perf follows from the root */
};

struct histogram {
	struct profile *profile;
	struct histogram_settings settings;
	const struct column *symbol; /* or NULL */
	VECTOR(struct row) rows;     /* as they were found */
	id_list order;		     /* of the rows, by the layout */
	struct tuples keys;	     /* by row */
	VECTOR(uint64_t) sums;	     /* by row, event and measure */
};

struct histogram *histogram_new(struct profile *profile, const struct histogram_settings *settings);
void histogram_free(struct histogram *histogram);
DEFINE_CLEANUP(histogram, struct histogram, histogram_free)

/* Of all its events. */
uint64_t row_samples(const struct histogram *histogram, const struct row *row);

static inline union cell row_cell(const struct histogram *histogram, const struct row *row,
				  const struct column *column)
{
	uint64_t number = tuples_get(&histogram->keys, row - histogram->rows.items)[column->slot];

	return (union cell){ column->kind->type == COLUMN_TOTAL
				     ? number * row_samples(histogram, row)
				     : number };
}

static inline const struct site *row_site(const struct histogram *histogram, const struct row *row,
					  const struct column *symbol)
{
	return &histogram->profile->sites.all.items[row_cell(histogram, row, symbol).number];
}

/* Indexed by measure. `event` counts within the histogram. */
static inline uint64_t *row_sums(const struct histogram *histogram, const struct row *row,
				 size_t event)
{
	size_t index = (row - histogram->rows.items) * histogram->settings.event_count + event;

	return &histogram->sums.items[index * MEASURE_COUNT];
}

/* The row at a place in the order. It is quickest if they are asked for one after another. */
const struct row *histogram_row(const struct histogram *histogram, size_t rank);

/* The period of the first event that the row's call graph divides up. */
uint64_t row_period(const struct histogram *histogram, const struct row *row);
bool row_is_shown(const struct histogram *histogram, const struct row *row);

/* What the shares of an event are of. */
uint64_t histogram_total(const struct histogram *histogram, size_t event);

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
