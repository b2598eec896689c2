/* A bar on standard error, if that is a terminal, for work that has taken over a second. */
#pragma once

#include "base/common.h"

struct progress {
	const char *label; /* NULL for one that is never shown */
	uint64_t due;
	bool shown;
};

struct progress progress_start(const char *label);
/* `share` is from 0 to 1, or negative if it is not known. Quick, but for one clock reading. */
void progress_show(struct progress *progress, double share);
/* Erases it. */
void progress_end(struct progress *progress);
