/* Holds finished lines back, and lets them out in the order of their times. All zeroes is empty. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

struct held_line {
	uint64_t time;
	size_t start, size;
};

struct line_sorter {
	struct buffer text, spare;
	VECTOR(struct held_line) lines;
};

/* Moves what `out` has from `start` on into the sorter. */
void line_sorter_hold(struct line_sorter *sorter, uint64_t time, struct buffer *out, size_t start);
void line_sorter_release(struct line_sorter *sorter, uint64_t up_to, struct buffer *out);
void line_sorter_cleanup(struct line_sorter *sorter);
