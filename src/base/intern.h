/* One copy of each string, so that equal strings are equal pointers. All zeroes is an empty set. */
#pragma once

#include "base/map.h"

struct strings {
	struct map by_hash;
};

/* The copy lives as long as the set. `text` need not end with a NUL, and holds none. */
const char *strings_intern(struct strings *strings, const char *text, size_t length);
void strings_cleanup(struct strings *strings);
