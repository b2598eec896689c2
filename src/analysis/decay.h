/*
 * Lets a live profile's past fade. Each sample has one chance in eight of being dropped, so shares
 * keep their expected values, and the profile never holds much more than eight rounds of samples.
 */
#pragma once

#include "analysis/profile.h"

/*
 * Adds the survivors of `old` to `young`, which has the same settings and no inlines. Nothing that
 * it gains points into `old` or its places. `seed` is the state of the draw.
 */
void profile_decay(struct profile *old, struct profile *young, unsigned *seed);

/* What survives of a weight that has samples. */
struct weight weight_decay(struct weight weight, unsigned *seed);
