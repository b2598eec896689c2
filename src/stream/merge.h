/* Two live sources as one, in time order. Nothing is copied: a record waits in its own source. */
#pragma once

#include "abi/source.h"

struct merge {
	struct source source; /* first, so that one is the other */
	struct merge_side {
		struct source *source;
		const struct record *next;
		bool is_dry;
		bool is_behind; /* its batch began before the horizon moved, so may end too soon */
	} sides[2];
	uint64_t horizon;
};

/* The sources must outlive it. Of two records with one time, the first source's comes first. */
struct merge merge_of(struct source *first, struct source *second);

/* Lets records out up to a time. Both sources must be ready to give all that they have up to it. */
void merge_advance(struct merge *merge, uint64_t horizon);
