/* The names of the events that the kernel defines for every machine, as perf spells them. */
#pragma once

#include <linux/perf_event.h>

#include "abi/counts.h"

struct event_name {
	uint32_t type;
	uint64_t config;
	const char *name;
	const char *alias; /* or NULL */
};

/* Hardware, then software. The last row has no name. */
extern const struct event_name event_names[];

/* Those that stat measures for itself, in the order of their configs. */
extern const char *const tool_event_names[TOOL_COUNT];

/*
 * The name of a cache event, such as L1-dcache-load-misses, or NULL if that cache has no such
 * operation. The caller frees it.
 */
char *cache_event_name(uint64_t config);

/* Takes every spelling that perf does, in any case. */
bool cache_event_find(const char *name, uint64_t *ret_config);

/* What perf calls an event that came without a name, with its modifiers. The caller frees it. */
char *event_name_of(const struct perf_event_attr *attr);
