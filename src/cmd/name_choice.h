/* A list of names that select samples, which notes those that have. */
#pragma once

#include "base/common.h"

/* All zeroes selects every name. */
struct name_choice {
	const char *list; /* borrowed, with commas between the names */
	char *unmet;	  /* a copy, with commas in place of the names that have come up */
};

struct name_choice name_choice_new(const char *list);
void name_choice_cleanup(struct name_choice *choice);

bool name_choice_has(const struct name_choice *choice, const char *name);

/* If only some of its names have come up, says which have not. */
void name_choice_tell(const struct name_choice *choice, const char *option);
