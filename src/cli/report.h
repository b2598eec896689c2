/* sonde's own words to the user, on standard error. Whatever they quote is escaped. */
#pragma once

#include "base/buffer.h"

/* The message, and under it the hint. */
void report_error(const struct error *error);

/* What sonde goes without, why, and the remedy, on one line. Frees the obstacle. */
void report_obstacle(const char *consequence, struct error *obstacle);

void report_note(const char *format, ...) PRINTF_LIKE(1);

/* Adds the lines that would be shown to `out`. The hint may be NULL. */
void report_compose(struct buffer *out, const char *message, const char *hint);

/* Between these two, the words are collected and not shown. They then replace `words`. */
struct diversion {
	int kept, standard_error;
};

struct error *report_divert(struct diversion *ret) MUST_CHECK;
struct error *report_collect(struct diversion *diversion, struct buffer *words) MUST_CHECK;

/* Says again each message of some words that were collected once, and may have been tampered with.
 */
void report_repeat(struct bytes words, const char *occasion);

/* Adds collected words to `out`, with each message naming what it is about. */
void report_attribute(struct buffer *out, struct bytes words, const char *subject);
