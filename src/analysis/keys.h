/* For this folder alone: what the files of keys share. */
#pragma once

#include "analysis/profile.h"

#define SAMPLE_KEY(name)                                                             \
	static union cell name(struct profile *profile, const struct column *column, \
			       const struct observation *sample)

static inline union cell text_cell(const char *text)
{
	return (union cell){ .text = text };
}

/* Empties the scratch buffer. */
union cell scratch_cell(struct profile *profile);
union cell address_cell(struct profile *profile, struct named_address address);
/* The place must be exact, which GRAIN_ADDRESS ensures. */
union cell code_cell(struct profile *profile, const struct place *place, uint64_t address);

union cell key_module(struct profile *profile, uint32_t site);
union cell key_symbol(struct profile *profile, uint32_t site);
union cell key_line(struct profile *profile, uint32_t number);
