#include "host/memory_limit.h"

#include <string.h>
#include <sys/resource.h>

#include "host/system.h"

/* A hierarchy's line of /proc/self/cgroup has `mark` before its path. */
static const struct hierarchy {
	const char *mark, *mount, *file;
} hierarchies[] = {
	{ "0::/", "", "memory.max" },
	{ ":memory:/", "/memory", "memory.limit_in_bytes" },
};

/* In a container, only the end of the path may be mounted, and that as the root. */
static uint64_t cgroup_limit(const char *root, const struct hierarchy *hierarchy)
{
	AUTO_FREE char *lines = system_read("%s/proc/self/cgroup", root);
	char *path = lines ? strstr(lines, hierarchy->mark) : NULL;
	uint64_t least = UINT64_MAX;

	if (!path)
		return least;
	path += strlen(hierarchy->mark) - 1;
	for (char *end = strchrnul(path, '\n'); end; end = strrchr(path, '/')) {
		*end = '\0';
		AUTO_FREE char *text = system_read("%s/sys/fs/cgroup%s%s/%s", root,
						   hierarchy->mount, path, hierarchy->file);
		least = MIN(least, strtoull(text ?: "", NULL, 10) ?: UINT64_MAX);
	}
	return least;
}

uint64_t memory_limit(const char *root)
{
	struct rlimit space, data;

	getrlimit(RLIMIT_AS, &space);
	getrlimit(RLIMIT_DATA, &data);

	uint64_t least = MIN(space.rlim_cur, data.rlim_cur);
	for (size_t i = 0; i < COUNT_OF(hierarchies); i++)
		least = MIN(least, cgroup_limit(root, &hierarchies[i]));
	return least;
}
