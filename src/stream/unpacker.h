/* A trace's records from the samples of abi/trace_sample.h, which are untrusted. */
#pragma once

#include "abi/perf_record.h"
#include "abi/trace_record.h"
#include "base/buffer.h"

/* All zeroes is a new one. */
struct unpacker {
	struct buffer record;
	bool is_whole;
};

/*
 * Takes a sample that has cargo. Sets *ret to the record that it completes, which is valid until
 * the next call, or to NULL.
 */
struct error *unpacker_take(struct unpacker *unpacker, const struct perf_record *sample,
			    const struct record **ret) MUST_CHECK;
