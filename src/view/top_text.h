/* One refresh of top, in the text of `perf top --stdio`. */
#pragma once

#include "capture/target.h"
#include "view/report.h"

/* What came since the last refresh. */
struct top_round {
	uint64_t duration;
	uint64_t samples, in_kernel, exact, lost;
};

struct top_text {
	struct output *output;
	const struct report_style *style;
	const struct perf_events *events;
	const struct target *target;
	struct top_round round;
	uint64_t lost; /* since the start */
	struct bytes notes;
};

/* On a terminal it clears the screen, fills it unless the rows are limited, and has the notes. */
struct error *top_text(const struct top_text *text, struct profile *profile) MUST_CHECK;
