/* What the kernel's events count, in a line. */
#pragma once

/* For a name as the catalog has it, but for a cache event. NULL if we have nothing to say. */
const char *event_description(const char *name);

/* The caller frees it. */
char *cache_event_description(const char *name);
