/* A profile as one HTML file that asks nothing of the network. */
#pragma once

#include "analysis/timeline.h"
#include "view/output.h"

struct page {
	const char *title;
	const struct timeline *timeline;
	const struct timeline *baseline; /* or NULL: the flame graph shows the change from it */
	struct bytes notes;		 /* lines, as standard error would have them */
};

struct error *page_write(struct output *output, const struct page *page) MUST_CHECK;
