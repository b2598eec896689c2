/* All that a recording holds besides its records: the header, the events and the facts. */
#pragma once

#include "datafile/facts.h"
#include "datafile/records.h"

/* All zeroes, but for the name, is an empty one. */
struct header {
	const char *name; /* of the recording, for messages */
	struct facts facts;
	struct perf_events events;
	size_t id_count;
	struct error *damage; /* the first that leaves the records readable, or NULL */
};

/* Reads from the start of `fd`, and leaves it at the first record. */
struct error *header_read(struct header *header, int fd) MUST_CHECK;

/* Learns from a record of a tool's, which `records` has just given. A pipe has no other way. */
struct error *header_learn(struct header *header, const struct perf_event_header *record,
			   struct records *records) MUST_CHECK;

/* Gives a name to each event from `first` on that is still without one. */
void header_name_events(struct header *header, size_t first);

void header_cleanup(struct header *header);
