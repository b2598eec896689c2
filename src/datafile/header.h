/* All that a recording holds besides its records: the header, the events and the facts. */
#pragma once

#include "datafile/facts.h"
#include "datafile/pack.h"
#include "datafile/records.h"

/* All zeroes, but for the name, is an empty one. */
struct header {
	const char *name; /* of the recording, for messages */
	struct facts facts;
	struct perf_events events;
	size_t id_count, builds_size; /* which have limits */

	/* What is wrong with it that leaves the records readable. */
	struct feature_set promised; /* more than the facts have, if some were lost */
	bool is_cut, is_cut_in_records;
	enum pack_outcome pack_outcome;
	struct oversized {
		unsigned feature;
		uint64_t limit; /* 0 if no section is over its own */
	} oversized;
};

/* Reads from the start of `fd`, and leaves it at the first record. */
struct error *header_read(struct header *header, int fd) MUST_CHECK;

/* Learns from a record of a tool's, which `records` has just given. A pipe has no other way. */
struct error *header_learn(struct header *header, const struct perf_event_header *record,
			   struct records *records) MUST_CHECK;

/* Adds all that is known to be missing to `error`, which is what stopped the records, or NULL. */
struct error *header_verdict(const struct header *header, struct error *error) MUST_CHECK;

void header_cleanup(struct header *header);
