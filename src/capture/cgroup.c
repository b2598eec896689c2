#include "capture/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <mntent.h>
#include <string.h>
#include <sys/stat.h>

#include "host/system.h"

/* It belongs to version 2 unless a hierarchy of version 1 has taken it, mounted here or not. */
static bool controller_is_taken(void)
{
	AUTO_FREE char *memberships = system_read("/proc/self/cgroup");

	return memberships && !fnmatch("*[:,]perf_event[:,]*", memberships, 0);
}

static char *cgroup_mount(void)
{
	bool is_taken = controller_is_taken();
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		if ((!found && !is_taken && !strcmp(mount->mnt_type, "cgroup2")) ||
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
	if (!mount && controller_is_taken())
		return error_hint(error_new("cannot find the cgroup %s: events follow a hierarchy "
					    "of version 1, which is not mounted here",
					    name),
				  "mount -t cgroup -o perf_event none FOLDER");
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

/* A cgroup's id is its inode's number. */
void cgroups_visit(void (*visit)(void *context, uint64_t id, const char *path), void *context)
{
	AUTO_FREE char *mount = cgroup_mount();
	FTS *tree = mount ? fts_open((char *[]){ mount, NULL },
				     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL)
			  : NULL;
	struct stat status;

	if (!tree)
		return;
	for (const FTSENT *entry; (entry = fts_read(tree));)
		if (entry->fts_info == FTS_D && !stat(entry->fts_path, &status))
			visit(context, status.st_ino,
			      entry->fts_level ? entry->fts_path + strlen(mount) : "/");
	fts_close(tree);
}

static void path_keep(void *by_id, uint64_t id, const char *path)
{
	free(map_put(by_id, id, string_format("%s", path)));
}

void cgroup_paths_read(struct cgroup_paths *paths)
{
	cgroups_visit(path_keep, &paths->by_id);
}

void cgroup_paths_cleanup(struct cgroup_paths *paths)
{
	map_free_values(&paths->by_id);
}

const char *cgroup_path(struct cgroup_paths *paths, uint64_t id)
{
	if (!map_get(&paths->by_id, id))
		cgroup_paths_read(paths);
	return map_get(&paths->by_id, id);
}
