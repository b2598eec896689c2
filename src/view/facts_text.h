/* What a recording says of itself, in perf's layouts. Recorded text is escaped. */
#pragma once

#include "abi/perf_event.h"
#include "datafile/facts.h"

/* The block of --header, from its first "# ========" to the "#" after its last. */
void facts_text(struct buffer *out, const struct facts *facts, const struct perf_events *events);

/* The members that are not zero, with commas between them, and `equals` before each value. */
void attr_text(struct buffer *out, const struct perf_event_attr *attr, const char *equals);

/* "name{first,second}" for the leader of a group, and for any other event its name. */
void group_text(struct buffer *out, const struct perf_events *events,
		const struct perf_event *event);
