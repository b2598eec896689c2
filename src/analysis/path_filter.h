/* Whether a call touches a file that some glob matches. docs/tracepoints.md has the rules. */
#pragma once

#include "base/vector.h"
#include "syscalls/snapshot.h"

/* All zeroes is one without globs. */
struct path_filter {
	VECTOR(char *) globs;
};

/* `glob` is not empty. If the files are this machine's, it also stands for where links lead. */
void path_filter_add(struct path_filter *filter, const char *glob, bool is_here);
void path_filter_cleanup(struct path_filter *filter);

bool path_filter_admits(const struct path_filter *filter, const struct snapshot *snapshot);
