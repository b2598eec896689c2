/*
 * The names that a CPU's maker gives its events, such as mem_load_retired.l3_miss, from libpfm4.
 * That is loaded at the first call. It knows only this machine.
 */
#pragma once

#include "base/error.h"

/* libpfm4 has its own struct perf_event_attr, which cannot meet the kernel's in one file. */
struct vendor_event {
	uint32_t type;
	uint64_t config, config1, config2;
	bool exclude_user, exclude_kernel;
};

/* Fails if libpfm4 is not installed. There are then no such names. */
struct error *vendor_check(void) MUST_CHECK;

/* An error's cause is ENOENT if there is no such event, and 0 if its unit masks are wrong. */
struct error *vendor_event_find(const char *name, struct vendor_event *ret) MUST_CHECK;

/* Whether the event has a unit mask of this name, in any case. */
bool vendor_event_has_mask(const char *name, const char *mask);

struct vendor_name {
	const char *name; /* as perf spells it: in lower case, with a dot before a unit mask */
	const char *pmu;  /* libpfm4's name for it, such as skl */
	const char *event_description, *mask_description; /* the library's; each may be NULL */
};

typedef void vendor_visitor(void *context, const struct vendor_name *name);

/* Returns false if there are none. */
bool vendor_events_visit(vendor_visitor *visit, void *context);
