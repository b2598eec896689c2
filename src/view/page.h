/* A profile as one HTML file that asks nothing of the network. */
#pragma once

#include "analysis/hot_code.h"
#include "analysis/timeline.h"
#include "view/output.h"

struct page {
	const char *title;
	const struct timeline *timeline;
	const struct timeline *baseline; /* or NULL: the flame graph shows the change from it */
	struct bytes notes;		 /* lines, as standard error would have them */
	struct hot_code *code;		 /* or NULL */
};

struct error *page_write(struct output *output, const struct page *page) MUST_CHECK;

/* For page*.c alone. What cannot be seen gets the escapes that it would on a terminal. */
void page_add_name(struct buffer *out, const char *name);
void page_add_code(struct buffer *out, struct hot_code *code);
