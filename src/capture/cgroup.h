/* The hierarchy of cgroups that perf events follow. */
#pragma once

#include "base/error.h"

/* Where it is mounted, or NULL. The caller frees it. */
char *cgroup_mount(void);

/* `name` is a path from the hierarchy's root, or from the file system's. */
struct error *cgroup_open(const char *name, int *ret) MUST_CHECK;
