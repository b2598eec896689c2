/* A stack as it is shown: each frame, and before it the functions that are inlined there. */
#pragma once

#include "stack/walk.h"

struct level {
	struct frame frame;
	const struct inlined *source; /* or NULL */
	bool is_inlined;	      /* in the next level */
};

enum level_detail {
	LEVELS_BARE,
	LEVELS_WITH_LINES,
	LEVELS_WITH_INLINES, /* and lines */
};

struct levels {
	struct places *places;
	struct stack stack;
	enum level_detail detail;
	size_t frame, depth; /* of the next */
};

/* Leaf first. Returns false past the root. */
bool levels_next(struct levels *levels, struct level *ret);

/* NULL if it has none. */
const char *level_name(struct places *places, const struct level *level);
