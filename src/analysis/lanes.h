/*
 * A timeline's samples thread by thread, laid out so that no two of a thread's overlap. Where the
 * weights are times, each lasts exactly its weight, and so may end a little off its own time.
 */
#pragma once

#include "analysis/timeline.h"

/* It has no length if the event keeps no time. */
struct stretch {
	uint64_t start, end;
	const struct timeline_sample *sample;
};

struct lane {
	struct stretch *items;
	size_t count;
};

struct lanes {
	struct lane *by_thread;
	struct stretch *stretches;
};

struct lanes lanes_make(const struct timeline *timeline);
void lanes_cleanup(struct lanes *lanes);
