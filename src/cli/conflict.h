/* Rules on how options combine, written as a table that is read in order. */
#pragma once

#include "base/error.h"

struct conflict {
	bool holds;
	const char *text; /* the message, or the option that it is to name */
};

static inline const char *conflicts_first(const struct conflict *conflicts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (conflicts[i].holds)
			return conflicts[i].text;
	return NULL;
}

/* A mistake in the options, unless `message` is NULL. */
static inline MUST_CHECK struct error *conflict_refuse(const char *message)
{
	return message ? error_status(error_new("%s", message), STATUS_USAGE) : NULL;
}

/* The text of the first that holds, or NULL. */
#define CONFLICTS_FIRST(table) conflicts_first(table, COUNT_OF(table))
