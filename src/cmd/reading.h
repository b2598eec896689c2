/* A recording, read whole into a timeline. */
#pragma once

#include "analysis/timeline.h"
#include "cmd/replay.h"

struct reading_settings {
	struct replay_settings replay;
	const char *event; /* by name; NULL for the first that was sampled */
	enum choice inlines;
	bool keeps_lines;
};

/* All zeroes may be cleaned up. */
struct reading {
	struct replay *replay;
	struct timeline timeline;
	struct buffer notes;  /* what makes it less than true, as lines for standard error */
	struct error *damage; /* or NULL */
};

/* The settings are borrowed. */
struct error *reading_make(struct reading *reading,
			   const struct reading_settings *settings) MUST_CHECK;
void reading_cleanup(struct reading *reading);
