/* The keys of a taken branch: its two ends, and what the processor says of it. */
#pragma once

#include "analysis/column.h"

#define BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"

struct taken_branch {
	const struct perf_branch_entry *entry;
	const struct place *from, *to;
};

/* Ends with one that has no name. */
extern const struct column_kind branch_keys[];
