/*
 * A timeline's stacks as one tree of labels, whose roots are the names of threads. Frames that read
 * the same are one there, whatever binary or line they are of.
 */
#pragma once

#include "analysis/timeline.h"

struct flame_label {
	const char *text;     /* the timeline's */
	enum frame_kind kind; /* of the first frame that has it */
};

struct flame_node {
	uint32_t label;
	uint32_t depth; /* 0 for a thread's name */
	uint64_t self, total;
};

struct flame {
	VECTOR(struct flame_label) labels;
	/* Each node is followed by its descendants. Siblings are in the order of strcmp(). */
	VECTOR(struct flame_node) nodes;
	uint64_t total;
};

struct flame flame_make(const struct timeline *timeline);
void flame_cleanup(struct flame *flame);
