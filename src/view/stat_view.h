/* Counts in perf 6.1's three layouts: text, separated values, and JSON lines. */
#pragma once

#include "analysis/derived.h"
#include "base/buffer.h"

struct stat_style {
	const char *separator; /* for -x, or NULL */
	bool json;
	bool table;	    /* of each run's time */
	bool shows_usage;   /* the user and system times end the text */
	bool plain_summary; /* -x does not mark the totals that follow intervals */
};

static inline bool stat_style_is_text(const struct stat_style *style)
{
	return !style->separator && !style->json;
}

/* Text has its heading before every 25th. `time` is when the interval ended. */
void stat_interval_add(struct buffer *out, const struct stat_style *style,
		       const struct sheet *sheet, uint64_t number, uint64_t time);

/* `subject` is what the heading says was counted. */
void stat_totals_add(struct buffer *out, const struct stat_style *style, const struct sheet *sheet,
		     const char *subject, bool follows_intervals);
