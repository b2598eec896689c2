/* sonde's own words to the user, on standard error. Whatever they quote is escaped. */
#pragma once

#include "base/error.h"

/* The message, and under it the hint. */
void report_error(const struct error *error);

void report_note(const char *format, ...) PRINTF_LIKE(1);
