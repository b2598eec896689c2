/*
 * Durations in log-linear buckets: each power of two is cut into 16, so that a bucket's middle is
 * within 1/32 of all that it holds. The BPF program includes this file too.
 */
#pragma once

#include <stdint.h>

enum {
	BUCKET_BITS = 4,
	BUCKETS_AN_OCTAVE = 1 << BUCKET_BITS,
};

/* How many low bits its bucket ignores. BPF cannot count bits, and each branch slows its verifier.
 */
static inline uint64_t bucket_shift(uint64_t duration)
{
	uint64_t rest = duration >> BUCKET_BITS, shift = 0;

	for (uint64_t step = 32; step; step /= 2) {
		uint64_t is_longer = -(rest >> step) >> 63;
		shift += is_longer * step;
		rest >>= is_longer * step;
	}
	return shift;
}

static inline uint32_t bucket_at(uint64_t duration, uint64_t shift)
{
	return shift * BUCKETS_AN_OCTAVE + (duration >> shift);
}

static inline uint32_t bucket_of(uint64_t duration)
{
	return bucket_at(duration, bucket_shift(duration));
}

/* The least that it holds. */
static inline uint64_t bucket_start(uint32_t bucket)
{
	uint32_t shift = bucket < BUCKETS_AN_OCTAVE ? 0 : bucket / BUCKETS_AN_OCTAVE - 1;

	return (uint64_t)(bucket - shift * BUCKETS_AN_OCTAVE) << shift;
}
