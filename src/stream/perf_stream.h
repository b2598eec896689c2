/* A source's perf records, decoded and in time order, with deferred callchains joined on. */
#pragma once

#include "stream/deferred.h"
#include "stream/relay.h"

/* All zeroes may be cleaned up. */
struct perf_stream {
	const struct perf_events *events;
	bool is_live; /* a source that runs dry may yet have more; clear it for the last time */
	struct error *damage; /* the first. One bad record spoils no other, so reading goes on */

	struct perf_source *source;
	struct order *order;
	struct relay *relay; /* or NULL. The caller may start one on the order */
	struct deferred deferred;
	uint64_t missing;
};

/* The source must outlive it. A callchain whose user's part never comes ends with `missing`. */
struct perf_stream perf_stream_of(struct perf_source *source, uint64_t missing);
void perf_stream_cleanup(struct perf_stream *stream);

/* Returns false if there is none. A record stays valid until the next call. */
bool perf_stream_next(struct perf_stream *stream, struct perf_record *ret);
/* The same in the source's order, with nothing joined on, and quicker. Use only one of the two. */
bool perf_stream_next_unordered(struct perf_stream *stream, struct perf_record *ret);
