/* The mean of some values, and how far it can be trusted. */
#pragma once

#include <stdint.h>

/* All zeroes has seen nothing. */
struct average {
	uint64_t count;
	long double mean; /* which holds any count exactly */
	long double squares;
};

void average_add(struct average *average, long double value);
/* The standard error of the mean; and that in percent of the mean, which perf calls variance. */
double average_error(const struct average *average);
double average_noise(const struct average *average);
