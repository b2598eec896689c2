/* One count, as a line of each layout. */
#pragma once

#include "view/stat_view.h"

struct stat_line {
	const struct stat_style *style;
	const struct sheet *sheet;
	const char *stamp; /* the interval's time, the word "summary", or NULL */
	const struct sheet_row *row;
	size_t event;
};

void stat_line_add(struct buffer *out, const struct stat_line *line);

/* What perf puts between "time" and "counts" in the heading of intervals. */
const char *stat_line_heading(enum aggregation aggregation);
