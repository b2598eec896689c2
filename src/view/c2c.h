/* What `c2c report` prints: perf's tables and then one of our own, or JSON. */
#pragma once

#include "analysis/contention.h"
#include "base/buffer.h"

struct c2c_view {
	const struct contention *contention;
	const struct perf_events *events;
	struct places *places;
	bool only_totals;
	bool full_symbols, shows_source;
	unsigned node_detail; /* 0, 1 or 2 */
};

void c2c_text(struct buffer *out, const struct c2c_view *view);
void c2c_json(struct buffer *out, const struct c2c_view *view);

/* For this folder alone. */
void c2c_title(struct buffer *out, int indent, const char *title);
void c2c_line_table(struct buffer *out, const struct c2c_view *view);
void c2c_row_table(struct buffer *out, const struct c2c_view *view);

static inline double c2c_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100 * ((double)part / (double)whole) : 0;
}
