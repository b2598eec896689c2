/* The hierarchy of cgroups that perf events follow. */
#pragma once

#include "base/error.h"
#include "base/map.h"

/* `name` is a path from the hierarchy's root, or from the file system's. */
struct error *cgroup_open(const char *name, int *ret) MUST_CHECK;

/* Calls `visit` with each cgroup's id, and its path from the hierarchy's root. */
void cgroups_visit(void (*visit)(void *context, uint64_t id, const char *path), void *context);

/* The paths of cgroups, by id. All zeroes is an empty one. */
struct cgroup_paths {
	struct map by_id;
};

/* Adds those that there are now, and keeps those that have been removed. */
void cgroup_paths_read(struct cgroup_paths *paths);
void cgroup_paths_cleanup(struct cgroup_paths *paths);
/* Reads them again if this one is new. NULL if it is not to be found. */
const char *cgroup_path(struct cgroup_paths *paths, uint64_t id);
