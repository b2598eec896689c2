/* How durations are distributed, in the buckets of abi/bucket.h. All zeroes is an empty spread. */
#pragma once

#include "abi/bucket.h"
#include "base/vector.h"

struct spread_bin {
	uint32_t bucket;
	uint64_t count;
};

/* In order, and only those that hold something. */
typedef VECTOR(struct spread_bin) spread;

void spread_add(spread *bins, struct spread_bin more);
void spread_merge(spread *bins, const spread *more);

/* The middle of the first bucket by which that share of the durations has been counted. */
uint64_t spread_percentile(const spread *bins, unsigned percent);
