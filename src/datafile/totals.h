/* The totals of `record --counts`, as they lie in sonde's own feature section. */
#pragma once

#include "abi/counts.h"
#include "base/buffer.h"

/* Read back, they have one place, and own their events. */
struct totals {
	struct perf_events events;
	struct counts counts;
	char *subject; /* what was counted */
};

void totals_encode(const struct counts *counts, const char *subject, struct buffer *out);
/* Returns false if they are damaged. `totals` must be all zeroes, and must not move. */
bool totals_decode(struct bytes bytes, struct totals *totals);
void totals_cleanup(struct totals *totals);
