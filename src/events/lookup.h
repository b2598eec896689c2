/* What the name of one event stands for on this machine. That may be several events. */
#pragma once

#include "abi/perf_event.h"
#include "events/syntax.h"
#include "host/pmu.h"

/* An event before its terms, its modifiers and its group. */
struct meaning {
	struct perf_event_attr attr;
	const struct pmu *pmu;	 /* or NULL */
	struct pmu_event named;	 /* all zeroes unless /sys defines it */
	const struct term *term; /* the one that named it, as in cpu/cycles/; or NULL */
	char *name;		 /* NULL for the text as it was written */
	bool takes_formats;	 /* of its PMU, as terms */
	struct word modifiers;	 /* those in its head */
	const struct written_event *written;
	bool is_one_of_several;
};

typedef VECTOR(struct meaning) meaning_list;

void meaning_list_cleanup(meaning_list *meanings);

struct lookup {
	const char *root;
	struct syntax syntax;
	struct pmus pmus;
	bool takes_tools;
};

/* Adds at least one meaning. */
struct error *lookup_event(struct lookup *lookup, const struct written_event *written,
			   meaning_list *meanings) MUST_CHECK;
