/* Which branches the CPU is to remember, as -j and the term branch_type say it. */
#pragma once

#include "base/error.h"

#define BRANCH_FILTERS                                                                       \
	"any any_call any_ret call ind_call ind_jmp cond stack abort_tx in_tx no_tx u k hv " \
	"no_flags no_cycles save_type hw_index priv counter"

/* A list with commas, to a branch_sample_type. Privilege levels alone mean any branch. */
struct error *branch_filter_parse(const char *text, uint64_t *ret) MUST_CHECK;
