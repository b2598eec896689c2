/* Which events sample loads and stores, from what /sys says of the CPU. `root` is "" for /. */
#pragma once

#include "base/buffer.h"

enum memory_access {
	MEMORY_LOADS = 1,
	MEMORY_STORES = 2,
	MEMORY_BOTH = MEMORY_LOADS | MEMORY_STORES,
};

struct memory_wish {
	unsigned accesses; /* 0 for whichever can be sampled */
	bool has_latency;
	uint64_t latency; /* in cycles: loads that take no longer are left out */
	bool narrows;	  /* to user space, or to the kernel */
};

/* Adds to *accesses a list of "load" and "store", or of perf's names, such as "ldlat-loads". */
struct error *memory_accesses_parse(const char *text, unsigned *accesses) MUST_CHECK;

/* The text for an -e, which the caller frees. */
struct error *memory_events_choose(const char *root, const struct memory_wish *wish,
				   char **ret) MUST_CHECK;

/* A line for each of perf's names that works here, with its events. */
struct error *memory_events_list(const char *root, struct buffer *out) MUST_CHECK;
