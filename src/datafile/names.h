/* Names for the events of a recording that does not give them. */
#pragma once

#include "abi/perf_event.h"

/* What perf would call the event. The caller frees it. */
char *event_name_derive(const struct perf_event_attr *attr, struct bytes tracing_data);
