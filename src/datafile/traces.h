/* Where the pieces of a recording's hardware trace lie, so that each can be read in its turn. */
#pragma once

#include "datafile/records.h"

struct trace_piece {
	uint64_t at, size;  /* in the file, which has them all */
	uint64_t offset;    /* in what its ring has ever held */
	uint64_t reference; /* the TSC when it was copied */
	uint32_t ring, tid, cpu;
};

/* By ring, and then as they were written. All zeroes is an empty list. */
struct traces {
	VECTOR(struct trace_piece) pieces;
	int fd; /* borrowed */
};

/*
 * Lists those that `records` has yet to give, up to any damage, and leaves it where it is. `last`
 * is the record that it gave last, if that is an AUXTRACE, or NULL.
 */
struct error *traces_list(struct records *records, const struct perf_event_header *last,
			  struct traces *ret) MUST_CHECK;
