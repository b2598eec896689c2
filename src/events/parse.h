/* Events as people write them, for every command. */
#pragma once

#include "abi/perf_event.h"
#include "base/error.h"

/*
 * Adds the events of one -e, each with its name, its group, and an attr that has what the text
 * says and no more. `root` ("" for /) is where /sys is. On failure the list may hold some of them.
 */
struct error *events_parse(const char *root, const char *text,
			   struct perf_events *events) MUST_CHECK;

/* Also takes duration_time, user_time and system_time, which can be counted but not sampled. */
struct error *events_parse_counted(const char *root, const char *text,
				   struct perf_events *events) MUST_CHECK;
