/*
 * x86-64 has few registers that a call preserves, so the interpreter's loop may put the address of
 * its next instruction on the stack for the length of a call. The code after the call tells such a
 * word from those that earlier calls left behind: it loads it again.
 */
#pragma once

#include "stack/place.h"

/*
 * A bit for each word from the stack pointer up that is loaded soon after a return to `place`.
 * `cache` starts as zero, and is for map_free_values().
 */
uint64_t spills_at(struct map *cache, const struct place *place);
