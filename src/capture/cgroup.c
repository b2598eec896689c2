#include "capture/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <string.h>

/* The controller belongs to version 2 unless a hierarchy of version 1 has taken it. */
char *cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		if ((!found && !strcmp(mount->mnt_type, "cgroup2")) ||
		    (!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event"))) {
			free(found);
			found = string_format("%s", mount->mnt_dir);
		}
	}
	endmntent(mounts);
	return found;
}

struct error *cgroup_open(const char *name, int *ret)
{
	AUTO_FREE char *mount = cgroup_mount();
	if (!mount)
		return error_new("cannot find the cgroup %s: no cgroup file system is mounted",
				 name);

	bool is_whole = !strncmp(name, mount, strlen(mount));
	AUTO_FREE char *path = string_format("%s/%s", is_whole ? "" : mount, name);
	*ret = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*ret < 0 && errno == ENOENT)
		return error_new("there is no cgroup '%s' in %s", name, mount);
	return *ret < 0 ? error_errno("cannot open the cgroup %s", path) : NULL;
}
