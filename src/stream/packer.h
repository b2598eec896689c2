/* A trace's records as perf's samples, in the layout of abi/trace_sample.h. */
#pragma once

#include "abi/perf_record.h"
#include "abi/trace_record.h"
#include "abi/trace_sample.h"
#include "base/buffer.h"

/* All zeroes may be cleaned up. */
struct packer {
	const struct perf_event *carriers[CARRIER_COUNT];
	struct map entered; /* by tid: the start of a call whose sys_enter has been made */
	uint64_t latest;
};

/* Adds the carriers to a recording's events, of which there must be one already. */
struct packer packer_of(struct perf_events *events, uint64_t string_limit, bool has_stacks);
void packer_cleanup(struct packer *packer);

#define PACKER_CALLCHAIN_MOST 8000 /* words */

/* Adds the record's samples to `out`. A stack is given as `callchain`, and not among its pieces. */
void packer_pack(struct packer *packer, const struct record *record, struct words callchain,
		 struct buffer *out);
