/* Names for the events of a recording that does not give them. */
#pragma once

#include "abi/perf_event.h"

/* Finds the text of a tracepoint's format in tracing data. Of size 0 if it is not there. */
struct bytes tracing_format_find(struct bytes tracing_data, uint64_t id, const char **ret_system);

/* What perf would call the event. The caller frees it. */
char *event_name_derive(const struct perf_event_attr *attr, struct bytes tracing_data);
