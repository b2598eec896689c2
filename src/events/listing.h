/* The catalog as people read it: sorted, described, and with the forms that have no name. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* In the order that they are shown. */
enum listed_kind {
	LISTED_HARDWARE,
	LISTED_SOFTWARE,
	LISTED_TOOL,
	LISTED_CACHE,
	LISTED_PMU,
	LISTED_VENDOR,
	LISTED_RAW,
	LISTED_BREAKPOINT,
	LISTED_TRACEPOINT,
	LISTED_KINDS,
};

/* It owns its strings. Any but the name may be NULL. */
struct listed_event {
	enum listed_kind kind;
	char *name, *alias;
	bool is_form; /* it has blanks to fill in before -e takes it */
	char *pmu;
	char *description, *long_description;
	char *encoding; /* what the kernel is given */
	char *scale_unit;
};

typedef VECTOR(struct listed_event) listing;

void listed_event_cleanup(struct listed_event *event);
void listing_cleanup(listing *events);

struct listing_query {
	const char *root; /* "" for / */
	/* Whether to list a name; or NULL for all. It is asked about aliases too. */
	bool (*wants)(const void *context, enum listed_kind kind, const char *name);
	const void *context;
	bool reads_tracepoints; /* for their encodings and fields, which takes two files each */
};

/* Adds those of one kind. The error says why this machine, or this user, has none of it. */
struct error *listing_add(listing *events, const struct listing_query *query,
			  enum listed_kind kind) MUST_CHECK;
