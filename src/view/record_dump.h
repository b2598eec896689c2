/* A recording's records themselves, as `report -D` and `report --stats` show them. */
#pragma once

#include "abi/perf_record.h"
#include "base/buffer.h"

/* Its meaning alone, as in "PERF_RECORD_COMM exec: ls:7/7", escaped and with no last newline. */
void record_text(struct buffer *out, const struct perf_record *record);

/* Adds its bytes and meaning. `offset` is where it lies. `arch` names registers, or is NULL. */
void record_dump(struct buffer *out, const struct perf_record *record, uint64_t offset,
		 const char *arch);

struct event_stats {
	uint64_t samples, lost;
};

/* All zeroes is an empty tally. */
struct record_stats {
	uint64_t total;
	uint64_t by_type[PERF_TYPE_COMPRESSED2 + 16];
	uint64_t unknown;
	VECTOR(struct event_stats) by_event;
};

void record_stats_add(struct record_stats *stats, const struct perf_record *record);
void record_stats_text(struct buffer *out, const struct record_stats *stats,
		       const struct perf_events *events);
void record_stats_cleanup(struct record_stats *stats);
