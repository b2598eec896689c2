/* The contents of feature sections, and of the records that stand in for them, in and out. */
#pragma once

#include "abi/perf_record.h"
#include "base/cursor.h"
#include "datafile/facts.h"

/* Whether sonde has a use for it. */
bool feature_is_known(unsigned feature);

/*
 * Returns false if it is damaged. A text, once known, stays as it is, since it may be borrowed by
 * now. The events and their ids must be known already.
 */
bool feature_decode(unsigned feature, struct bytes section, struct facts *facts,
		    struct perf_events *events);

/* Adds nothing if there is nothing to say. */
void feature_encode(unsigned feature, const struct facts *facts, const struct perf_events *events,
		    struct buffer *out);

/* Adds a BUILD_ID record. The section is a run of them. */
void build_encode(const struct recorded_build *build, struct buffer *out);

/* One of `size` bytes, which may be more or fewer than sonde's own have. */
struct perf_event_attr attr_decode(struct cursor *cursor, uint64_t size);

/* The smallest size that holds every attr, since perf refuses one that is larger than its own. */
uint32_t attrs_size(const struct perf_events *events);
void attr_encode(const struct perf_event *event, uint32_t size, struct buffer *out);

/* Names the event, unless it is NULL or has a name. */
void event_name_offer(struct perf_event *event, struct bytes name);

/* Offers a name that is kept by config, as it was until Linux 3.11. */
void event_type_decode(struct bytes entry, struct perf_events *events);
