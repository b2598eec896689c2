/* The keys of a sampled load or store: its latency, where it found its data, and what that is. */
#pragma once

#include "analysis/column.h"

#define ACCESS_KEYS \
	"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat"
#define STORE_KEYS "mem,sym,dso,symbol_daddr,dso_daddr,tlb,locked"

/* Ends with one that has no name. */
extern const struct column_kind memory_keys[];

/* Fails unless some event's samples say what they accessed. */
struct error *accesses_check(const struct perf_events *events) MUST_CHECK;

/* As 4K or 2M, or N/A for 0. */
void page_size_describe(struct buffer *out, uint64_t size);
