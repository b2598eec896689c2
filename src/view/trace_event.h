/* The events of Trace Event JSON. Each starts with its comma, since they are in any order. */
#pragma once

#include "view/json.h"

#define MICROSECOND_PLACES 3

struct track {
	uint32_t pid, tid;
};

/* The caller adds other members, and closes it. */
static inline void trace_event_open(struct buffer *out, const char *phase, struct track track,
				    uint64_t time)
{
	buffer_add_string(out, ",\n{\"ts\":");
	buffer_add_decimal(out, time, MICROSECOND_PLACES);
	json_word(out, "ph", phase);
	json_number(out, "pid", track.pid);
	json_number(out, "tid", track.tid);
}

/* `what` is "thread_name" or "process_name". */
static inline void trace_event_name(struct buffer *out, const char *what, struct track track,
				    struct bytes name)
{
	trace_event_open(out, "M", track, 0);
	json_word(out, "name", what);
	json_literal(out, "args", "{\"name\":");
	escape_json_visible(out, name);
	buffer_add_string(out, "}}");
}
