/* The pieces of a filter in the kernel's language, for the two that read it. */
#pragma once

#include "analysis/payload_plan.h"

/* Such as `fd == 2`, in the text that it was read from. */
struct comparison {
	const struct part *part; /* NULL for a field that the kernel gives every event */
	struct label field;
	struct label suffix; /* such as ".function" */
	const char *relation;
	struct label value; /* with its quotes, if it has them */
};

#define FILTER_SPACES " \t\r\n"

/* Moves `*at` past it. */
struct error *comparison_read(const struct payload_plan *plan, const char **at,
			      struct comparison *ret) MUST_CHECK;

bool comparison_is_of_text(const struct comparison *comparison);

static inline bool label_is(struct label label, const char *text)
{
	return label.length == strlen(text) && !memcmp(label.text, text, label.length);
}

/* For a format's %.*s. */
#define LABEL_ARGUMENTS(label) (int)(label).length, (label).text
