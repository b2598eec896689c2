/*
 * The names that a CPU's maker gives its events, such as mem_load_retired.l3_miss, from libpfm4.
 * That is set up at the first call. It knows only this machine.
 */
#pragma once

#include "base/error.h"
#include "host/folder.h"

/* libpfm4 has its own struct perf_event_attr, which cannot meet the kernel's in one file. */
struct vendor_event {
	uint32_t type;
	uint64_t config, config1, config2;
	bool exclude_user, exclude_kernel;
};

/* An error's cause is ENOENT if there is no such event, and 0 if its unit masks are wrong. */
struct error *vendor_event_find(const char *name, struct vendor_event *ret) MUST_CHECK;

/* Whether the event has a unit mask of this name, in any case. */
bool vendor_event_has_mask(const char *name, const char *mask);

/* Adds every name as perf spells it: in lower case, with a dot before a unit mask. */
void vendor_event_names(name_list *names);
