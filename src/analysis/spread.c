#include "analysis/spread.h"

#include <string.h>

void spread_add(spread *bins, struct spread_bin more)
{
	size_t low = 0, high = bins->count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		if (bins->items[middle].bucket < more.bucket)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < bins->count && bins->items[low].bucket == more.bucket) {
		bins->items[low].count += more.count;
		return;
	}
	VECTOR_ADD(bins);
	memmove(&bins->items[low + 1], &bins->items[low], (bins->count - 1 - low) * sizeof more);
	bins->items[low] = more;
}

void spread_merge(spread *bins, const spread *more)
{
	VECTOR_EACH(bin, more)
		spread_add(bins, *bin);
}

uint64_t spread_percentile(const spread *bins, unsigned percent)
{
	uint64_t all = 0, so_far = 0;

	VECTOR_EACH(bin, bins)
		all += bin->count;
	VECTOR_EACH(bin, bins) {
		uint64_t start = bucket_start(bin->bucket);
		so_far += bin->count;
		if (so_far * 100 >= all * percent)
			return start + (bucket_start(bin->bucket + 1) - start) / 2;
	}
	return 0;
}
