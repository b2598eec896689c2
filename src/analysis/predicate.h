/* For this folder alone: one comparison in a tracepoint's filter, in the kernel's language. */
#pragma once

#include "analysis/payload_plan.h"

/* Such as `fd == 2`, in the text that it was read from. */
struct predicate {
	const struct part *part; /* NULL for a field that the kernel gives every event */
	struct label field;
	struct label suffix; /* such as ".function" */
	const char *relation;
	struct label value; /* with its quotes, if it has them */
};

#define FILTER_SPACES " \t\r\n"

/* Moves `*at` past it. */
struct error *predicate_read(const struct payload_plan *plan, const char **at,
			     struct predicate *ret) MUST_CHECK;

bool predicate_is_of_text(const struct predicate *predicate);

static inline bool label_is(struct label label, const char *text)
{
	return label.length == strlen(text) && !memcmp(label.text, text, label.length);
}

/* For a format's %.*s. */
#define LABEL_ARGUMENTS(label) (int)(label).length, (label).text
