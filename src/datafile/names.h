/* Names for the events of a recording that does not give them. */
#pragma once

#include "abi/perf_event.h"

/* Names each event from `first` on that has no name, as perf would. */
void event_names_derive(struct perf_events *events, size_t first, struct bytes tracing_data);
