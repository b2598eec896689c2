#include "analysis/average.h"

#include <math.h>

/* Welford's way, which does not lose small differences between large counts. */
void average_add(struct average *average, long double value)
{
	long double step = value - average->mean;

	average->mean += step / ++average->count;
	average->squares += step * (value - average->mean);
}

double average_error(const struct average *average)
{
	uint64_t count = average->count;

	return count > 1 ? sqrt((double)(average->squares / (count - 1) / count)) : 0;
}

double average_noise(const struct average *average)
{
	return average->mean ? 100 * average_error(average) / (double)average->mean : 0;
}
