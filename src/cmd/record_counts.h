/* record --counts: stat's default events are counted beside the sampling. */
#pragma once

#include "capture/counting/meter.h"
#include "capture/counting/stopwatch.h"
#include "cmd/record.h"

/* Without the option, each function does nothing. It must not move. */
struct record_counts {
	const struct record_settings *settings; /* NULL without the option */
	struct perf_events events;
	struct meter meter;
	struct stopwatch stopwatch;
};

struct error *record_counts_open(struct record_counts *counts,
				 const struct record_settings *settings) MUST_CHECK;
void record_counts_begin(struct record_counts *counts, const struct child *child);
void record_counts_enable(struct record_counts *counts, bool on);
/* Adds the totals, as a recording keeps them. */
void record_counts_end(struct record_counts *counts, struct buffer *out);
void record_counts_cleanup(struct record_counts *counts);
