/*
 * A tracepoint's filter, applied to a recording as the kernel would have applied it.
 * libtraceevent's is of another dialect: it has no globs, and other rules for signs.
 */
#pragma once

#include "abi/trace_record.h"
#include "analysis/payload_plan.h"

struct payload_filter;

/* The text may have symbolic constants. The plan must outlive the filter. */
struct error *payload_filter_new(const struct payload_plan *plan, const char *text,
				 struct payload_filter **ret) MUST_CHECK;
void payload_filter_free(struct payload_filter *filter);
DEFINE_CLEANUP(payload_filter, struct payload_filter, payload_filter_free)

/* `record` gives the comm and the CPU. No comparison holds of a field that is damaged. */
bool payload_filter_admits(const struct payload_filter *filter, const struct record *record,
			   struct bytes raw);
