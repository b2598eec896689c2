/* sonde's own words to the user, on standard error. Whatever they quote is escaped. */
#pragma once

#include "base/buffer.h"

/* The message, and under it the hint. */
void report_error(const struct error *error);

/* What sonde goes without, why, and the remedy, on one line. Frees the obstacle. */
void report_obstacle(const char *consequence, struct error *obstacle);

void report_note(const char *format, ...) PRINTF_LIKE(1);

/* Between these two, the words are collected and not shown. They then replace `words`. */
struct diversion {
	int kept, standard_error;
};

struct error *report_divert(struct diversion *ret) MUST_CHECK;
struct error *report_collect(struct diversion *diversion, struct buffer *words) MUST_CHECK;
