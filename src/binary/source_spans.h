/* Ranges that may nest or overlap, each with a number. */
#pragma once

#include "base/vector.h"

#define NO_SPAN UINT32_MAX

struct span {
	uint64_t start, end;
	uint32_t number;
	uint32_t outer; /* the last span before it that is open at its start, or NO_SPAN */
};

typedef VECTOR(struct span) span_list;

static inline void spans_add(span_list *spans, uint64_t start, uint64_t end, size_t number)
{
	if (start < end)
		*VECTOR_ADD(spans) = (struct span){ start, end, number };
}

/* Once, after the last is added. */
void spans_sort(span_list *spans);

/* The least and the greatest number of the spans that cover a point; or NO_SPAN for both. */
struct covering {
	uint32_t first, last;
};

struct covering spans_find(const span_list *spans, uint64_t point);
