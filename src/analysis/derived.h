/* The column after the #: a count in proportion to another, or to the time. */
#pragma once

#include "analysis/count_sheet.h"

enum derived_form {
	DERIVED_RATE,	      /* three decimals */
	DERIVED_RATIO,	      /* two */
	DERIVED_PERCENT,      /* two */
	DERIVED_FINE_PERCENT, /* three */
};

struct derived {
	double value;
	const char *unit; /* NULL if there is nothing to say */
	enum derived_form form;
};

/* Instructions have a second, if stalls were counted. */
struct derivation {
	struct derived first, second;
};

struct derivation derive(const struct sheet *sheet, const struct sheet_row *row, size_t event);
