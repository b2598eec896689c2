/* A recording, read whole into a timeline. */
#pragma once

#include "analysis/hot_code.h"
#include "analysis/nesting.h"
#include "cmd/replay_calls.h"
#include "cmd/sched.h"

struct reading_settings {
	struct replay_settings replay;
	const char *event; /* by name; NULL for the first that was sampled */
	enum choice inlines;
	bool keeps_lines;
	bool sums; /* by timeline_sum() */
	bool annotates;
	bool keeps_calls, keeps_cpus, keeps_spans;
};

/* All zeroes may be cleaned up. */
struct reading {
	const struct reading_settings *settings;
	struct replay *replay;
	struct timeline timeline;
	struct nesting nesting;	      /* of a hardware trace, if they are kept */
	struct walker *branch_walker; /* if so */
	struct hot_code *code;	      /* if it annotates */
	struct replay_calls *calls;   /* if they are kept, and the recording has any */
	struct sched_tap *cpus;	      /* likewise, for the scheduler's switches */
	struct buffer notes; /* all that makes it less than true, as lines; the damage comes last */
	struct error *damage;		 /* or NULL */
	size_t notes_before_damage;	 /* in bytes */
	uint64_t samples, other_samples; /* of its event, selected or not; and of the rest */
};

/* A `set` for the whole of the settings. */
struct error *reading_set_event(void *settings, const char *text);

/* Its modifiers may be left out. NULL if there is none. */
const struct perf_event *reading_event_named(const struct perf_events *events, const char *name);

/* The settings are borrowed. */
struct error *reading_make(struct reading *reading,
			   const struct reading_settings *settings) MUST_CHECK;
void reading_cleanup(struct reading *reading);

/* To be called after the output. Puts the notes on standard error. Returns the damage, if any. */
struct error *reading_finish(struct reading *reading) MUST_CHECK;

/* The command that was recorded, if that is known, or else the file's name. The caller frees it. */
char *reading_title(const struct reading *reading);
