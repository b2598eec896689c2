/* What is shown of a comparison's rows, and in which order. */
#pragma once

#include "analysis/comparison.h"

/* All but the first are perf's. */
enum method {
	METHOD_COST,
	METHOD_DELTA,
	METHOD_DELTA_ABS,
	METHOD_RATIO,
	METHOD_WEIGHTED,
};

struct computation {
	enum method method;
	int64_t weights[SIDES];
	bool relative;	  /* shares are of the selected samples alone */
	bool by_baseline; /* rows are in that order, and not the method's */
	bool only_pairs;  /* rows that one side lacks are left out */
};

/* What the shares of a side are of. */
uint64_t computation_whole(const struct computation *how, const struct compared_event *table,
			   enum side side);
double computation_share(const struct computation *how, const struct compared_event *table,
			 const struct change *change, enum side side);
long double computation_value(const struct computation *how, const struct compared_event *table,
			      const struct change *change);
/* Drops and sorts the rows, after the last sample. */
void computation_arrange(const struct computation *how, struct compared_event *table);
