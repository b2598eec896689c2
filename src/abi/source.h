/* Anything that yields records: the seam between the back ends and the stream. */
#pragma once

#include "abi/perf_record.h"
#include "abi/trace_record.h"

/* Any of perf's records, among a trace's. The head has the name of a sample's thread. */
struct perf_envelope {
	struct record head;
	const struct perf_record *perf;
};

/* The sample that a record holds, or NULL. */
static inline const struct perf_record *record_sample(const struct record *record)
{
	const struct perf_envelope *envelope = (const struct perf_envelope *)record;

	return record->kind == RECORD_PERF && envelope->perf->header->type == PERF_RECORD_SAMPLE
		       ? envelope->perf
		       : NULL;
}

struct source {
	/*
	 * Never waits: sets *ret to NULL if no record is ready. A record is aligned to 8 bytes,
	 * `size` of its bytes can be read, and it stays valid until the next call.
	 */
	struct error *(*next)(struct source *source, const struct record **ret);
	/* When its first event began, even if that is yet to come out, or never will; or 0. */
	uint64_t first_time;
	bool is_crowded; /* it will lose records unless they are taken more quickly */
};
