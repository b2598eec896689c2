/*
 * A trace's calls as slices of Trace Event JSON, and its signals and exits as instants. The
 * arguments of each are what `trace --json` prints for it.
 */
#pragma once

#include "view/trace_view.h"

/* Set the style; the rest starts as zero. */
struct call_slices {
	struct trace_style style;
	struct output text; /* only its buffer is used */
	uint64_t start;	    /* of the earliest, or 0 */
	struct map threads; /* by tid */
};

void call_slices_add(struct call_slices *slices, const struct event *event);
void call_slices_cleanup(struct call_slices *slices);
