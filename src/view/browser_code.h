/*
 * For browser*.c alone: the page that shows one function's code. It is made anew for each profile,
 * and the cursor stays with its address.
 */
#pragma once

#include "view/browser.h"

/* A function, and where the cursor was in it. */
struct visit {
	uint64_t offset, address;
};

struct code_page {
	struct annotator annotator;
	struct annotation *annotation;
	struct annotation_view view;
	annotation_rows rows;
	struct annotation_notes notes;
	VECTOR(struct visit) callers; /* from which calls were followed to here */
	struct buffer search;
	size_t cursor, first_line, first_column;
};

/* Of the function under the cursor of the rows. Returns why it cannot, or NULL. */
const char *code_open_line(struct browser *browser);
/* To the caller that a call was followed from, or else to the rows. */
void code_leave(struct browser *browser);
void code_close(struct browser *browser);

/* After a change of the profile. */
void code_renew(struct browser *browser);
/* After a change of the style. */
void code_list(struct code_page *code);

/* Each moves the cursor, and returns why it cannot, or NULL. A step of 0 is to the hottest. */
const char *code_step_by_heat(struct code_page *code, int step);
const char *code_follow(struct browser *browser);
const char *code_search(struct code_page *code);

/* Adds a row's text, and returns its share. */
double code_row_add(struct buffer *out, const struct browser *browser, size_t index);
