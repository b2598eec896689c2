/* Which columns a report has, and which order its rows: what perf makes of --sort and --fields. */
#pragma once

#include "analysis/column.h"

enum {
	MOST_COLUMNS = 64
};

struct layout_request {
	/* Lists of columns, or NULL. One that starts with + adds to the default. */
	const char *sort, *fields;
	const char *usual_keys; /* that default, or NULL for the subject's own */
	enum subject subject;
	bool children, modes, samples, period, parent; /* further columns */
	bool is_live;				       /* for top, which lacks some keys */
	bool is_latency;			       /* which is then the name of the overhead */
	const struct perf_events *events;
	struct tracepoints *tracepoints; /* or NULL */
};

struct layout {
	struct column columns[MOST_COLUMNS]; /* from left to right */
	uint8_t order[MOST_COLUMNS];	     /* every column, with the one that decides first */
	size_t count, key_count;
	enum subject subject;
	bool overhead_is_self; /* by name: Children came first, unasked */
	bool overhead_is_latency;
};

struct error *layout_make(const struct layout_request *request, struct layout *ret) MUST_CHECK;

/* By the whole name of its kind; NULL if there is none. */
const struct column *layout_find(const struct layout *layout, const char *name);

/*
 * These two change how a profile is shown, once it has all its samples. The first puts a column of
 * threads before the keys, if there is room and none yet. The profile must have kept them apart.
 */
void layout_add_threads(struct layout *layout);
/* Makes one column decide the order, before all the others. */
void layout_order_by(struct layout *layout, size_t column);
