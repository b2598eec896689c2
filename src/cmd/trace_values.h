/* The values of those options of trace that choose its events. */
#pragma once

#include "base/error.h"

/* Each is a `set` for an option, of the whole settings. */
struct error *trace_set_events(void *settings, const char *text);
struct error *trace_set_probe(void *settings, const char *text);
struct error *trace_set_filter(void *settings, const char *text);
struct error *trace_set_cgroups(void *settings, const char *text);

/* And these are of one place. */
struct error *trace_set_faults(void *place, const char *text);
struct error *trace_set_string_limit(void *place, const char *text);
