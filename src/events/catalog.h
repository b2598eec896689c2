/* Every name that -e takes on a machine. `root` ("" for /) is where /sys is. */
#pragma once

#include "host/folder.h"

enum event_kind {
	EVENT_HARDWARE,
	EVENT_SOFTWARE,
	EVENT_CACHE,
	EVENT_PMU, /* as pmu/event/ */
	EVENT_VENDOR,
	EVENT_TRACEPOINT,
	EVENT_KINDS,
};

/* Other spellings are left out. Hardware and cache names are there even with no PMU. */
name_list event_catalog(const char *root, enum event_kind kind);

/* The name that someone most likely meant, which the caller frees; or NULL. */
char *event_suggest(const char *root, const char *typed);
