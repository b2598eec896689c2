/* One copy of each string, so that equal strings are equal pointers. All zeroes is an empty set. */
#pragma once

#include "base/map.h"

struct strings {
	struct map by_hash;
};

/* The copy lives as long as the set. `text` need not end with a NUL, and holds none. */
const char *strings_intern(struct strings *strings, const char *text, size_t length);
/* Frees each string whose address is not a key of `kept`. */
void strings_sweep(struct strings *strings, const struct map *kept);
void strings_cleanup(struct strings *strings);
