/*
 * Asked for a perf map, V8 also starts a log for each isolate in the current folder, and Node.js
 * lets no flag through its environment that would stop that.
 */
#pragma once

#include <sys/stat.h>

#include "base/vector.h"

/* Where one process may have left them. All zeroes is nowhere. */
struct v8_logs {
	uint32_t pid; /* as the process knows itself */
	VECTOR(int) folders;
	bool is_refused; /* by one of them, so a log has gone to standard output */
};

/* Notes the folder that the process is in now; or ours, if it has gone before it could be seen. */
void v8_logs_follow(struct v8_logs *logs, uint32_t pid);
/* Leaves any that is older than `since`, or holds something that the user asked for. */
void v8_logs_remove(const struct v8_logs *logs, time_t since);
void v8_logs_cleanup(struct v8_logs *logs);
