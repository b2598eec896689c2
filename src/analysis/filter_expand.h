/* Turns the symbolic constants of a tracepoint's filter into the numbers that the kernel needs. */
#pragma once

#include "analysis/payload_plan.h"

/* The caller frees the result. What has no constant in it is left as it is. */
struct error *filter_expand(const struct payload_plan *plan, const char *text,
			    char **ret) MUST_CHECK;

/* Does that to each event's own filter, by the formats of the running kernel. */
struct error *filters_expand(struct perf_events *events) MUST_CHECK;
