/*
 * Samples, summed by what tells them apart. Memory grows with the distinct ones alone.
 *
 * Each sample is a path. Its first step is a context: the event, and the keys that belong to the
 * sample as a whole. The sites of its stack follow, from the root. Its last step is the site where
 * it was taken, with STEP_LEAF set. Histograms and call trees are made from those paths, and
 * samples may still be added afterwards.
 */
#pragma once

#include <regex.h>

#include "analysis/branch_keys.h"
#include "analysis/branch_tally.h"
#include "analysis/heat.h"
#include "analysis/layout.h"
#include "analysis/path_queue.h"
#include "base/intern.h"

#define STEP_LEAF (UINT32_C(1) << 31)

enum graph_mode {
	GRAPH_NONE,
	GRAPH_TREE,
	GRAPH_FRACTAL, /* a tree whose shares are of the parent */
	GRAPH_FLAT,
	GRAPH_FOLDED,
};

#define TIME_QUANTUM_USUAL (100 * MILLISECOND)

struct graph_settings {
	enum graph_mode mode;
	bool from_callers;
	enum grain grain;
	double threshold; /* in percent */
};

struct profile_settings {
	const struct layout *layout;
	struct graph_settings graph;
	bool children; /* a sample counts for each row of its stack */
	bool inlines;
	bool relative; /* shares are of the selected samples alone */
	bool full_paths;
	uint64_t time_quantum;
	const regex_t *parent; /* or NULL */
	bool needs_parent;     /* a sample without one is not selected */
	bool keeps_threads;    /* apart, even if the layout has no column for them */
	bool keeps_heat;       /* it keeps the exact addresses too, to annotate with */
	bool keeps_notes; /* of the branches in each stack, which takes memory for each sample */
	bool is_live;	  /* the machine forgets threads, so the profile keeps their names */
};

struct observation {
	const struct perf_record *record;
	const char *comm; /* interned */
	const struct place *leaf;
	struct stack stack;		   /* may be empty */
	bool selected;			   /* if not, it counts only towards the total */
	const struct taken_branch *branch; /* under SUBJECT_BRANCHES */
};

struct event_total {
	struct weight weight; /* what shares are of */
	uint64_t cut;	      /* selected samples whose stacks are cut */
	bool was_sampled;
};

/* The words of a context, before its cells. */
enum {
	CONTEXT_EVENT,
	CONTEXT_MODE,
	CONTEXT_THREAD, /* or 0, unless they are kept apart */
	CONTEXT_NOTES,	/* where the notes of its one sample's steps start, if they are kept */
	CONTEXT_CELLS
};

struct profile {
	struct profile_settings settings;
	struct machine *machine;
	struct tracepoints *tracepoints;
	struct sites sites;
	struct tuples contexts;
	struct path_queue paths;
	VECTOR(struct event_total) totals; /* by event */
	struct heat heat;
	VECTOR(struct branch_note) notes;
	VECTOR(struct named_address) addresses;

	/* The rest is for this folder alone. */
	struct strings texts;
	struct map thread_names;   /* by tid, if it is live */
	struct map lines;	   /* by site */
	struct map variable_names; /* by symbol */
	struct tuples address_identities;
	struct tuples sources;		 /* data sources, each with an aspect, */
	VECTOR(union cell) source_words; /* and what is said of them */
	struct buffer scratch;
	id_list steps;		  /* of the sample that is being added, */
	const char *parent;	  /* and the name of its parent, or NULL */
	VECTOR(int8_t) is_parent; /* by site: 1, -1, or 0 until it is known */
	struct sorted_paths sorted;
};

/*
 * What the settings point to is borrowed, as is the rest. `places` is made as coarse as the
 * profile's sites are. `tracepoints` may be NULL.
 */
struct profile *profile_new(const struct profile_settings *settings, struct machine *machine,
			    struct places *places, struct tracepoints *tracepoints);
void profile_free(struct profile *profile);
DEFINE_CLEANUP(profile, struct profile, profile_free)

/* If not, observations need no stacks. */
bool profile_uses_stacks(const struct profile *profile);
void profile_add(struct profile *profile, const struct observation *sample);

/* Adds to the total that an event's shares are of, and returns it. */
struct event_total *profile_count(struct profile *profile, size_t event, struct weight weight);

/* The profile's own copy. NULL stays NULL. */
const char *profile_text(struct profile *profile, const char *text);
/* Demangled, and the profile's own copy. */
const char *profile_variable_name(struct profile *profile, const struct symbol *symbol);
const char *profile_thread_name(const struct profile *profile, uint32_t tid);
/* Keeps a copy of the name, and returns that. */
const char *profile_name_thread(struct profile *profile, uint32_t tid, const char *name);

struct event_total profile_total(const struct profile *profile, const struct perf_event *event);
/* Valid until a sample is added. */
const struct sorted_paths *profile_paths(struct profile *profile);

static inline const char *profile_source_path(const struct profile *profile, const char *file)
{
	return profile->settings.full_paths ? file : basename(file);
}
