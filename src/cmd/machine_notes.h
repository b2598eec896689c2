/* Says on standard error why names are missing, and why stacks are cut. */
#pragma once

#include "stack/source_text.h"
#include "stack/walk.h"

/* `debug_files` adds binaries that were read, but whose debug files were not. */
void notes_of_names(const struct machine *machine, bool debug_files);
void notes_of_losses(uint64_t lost, uint64_t throttles);
/* How many stacks had each cause, and how many none. */
void notes_of_cuts(const uint64_t cuts[CUT_COUNT]);
void notes_of_source(const struct source_texts *texts);
