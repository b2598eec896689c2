#include "host/v8_logs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include "base/file.h"
#include "host/system.h"

#define START_SIZE 65536
#define ROUTINE_LINE "@(v8-version|v8-platform|new|delete|heap-capacity|heap-available),*"

void v8_logs_follow(struct v8_logs *logs, uint32_t pid)
{
	AUTO_FREE char *path = string_format("/proc/%u/cwd", pid);
	struct stat known;

	logs->pid = logs->pid ?: system_process_own_pid(pid);
	VECTOR_EACH(folder, &logs->folders)
		if (!fstat(*folder, &known) && file_is_at(&known, path))
			return;

	int folder = open(path, O_PATH | O_CLOEXEC);
	if (folder < 0 && !logs->folders.count)
		folder = open(".", O_PATH | O_CLOEXEC);
	if (folder < 0)
		return;
	*VECTOR_ADD(&logs->folders) = folder;
	logs->is_refused |= faccessat(folder, ".", W_OK, AT_EACCESS) != 0;
}

/* --prof and the --log flags write other lines from the very start. */
static bool log_is_litter(int folder, const char *name, time_t since)
{
	AUTO(buffer) struct buffer start = { 0 };
	AUTO_CLOSE int fd = -1;
	AUTO(error)
	struct error *error = file_open_regular(folder, name, O_NOFOLLOW, &fd)
				      ?: file_read(fd, 0, START_SIZE, &start);
	struct stat file;

	if (error || fstat(fd, &file) || file.st_mtime < since)
		return false;
	buffer_add_char(&start, '\0');
	for (char *line = start.data, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (fnmatch(ROUTINE_LINE, line, FNM_EXTMATCH))
			return false;
	}
	return true;
}

void v8_logs_remove(const struct v8_logs *logs, time_t since)
{
	AUTO_FREE char *pattern = string_format("isolate-0x*-%u-v8.log", logs->pid);

	VECTOR_EACH(folder, &logs->folders) {
		DIR *listing = fdopendir(openat(*folder, ".", O_RDONLY | O_CLOEXEC));
		if (!listing)
			continue;
		for (const struct dirent *entry; (entry = readdir(listing));)
			if (!fnmatch(pattern, entry->d_name, 0) &&
			    log_is_litter(*folder, entry->d_name, since))
				unlinkat(*folder, entry->d_name, 0);
		closedir(listing);
	}
}

void v8_logs_cleanup(struct v8_logs *logs)
{
	VECTOR_EACH(folder, &logs->folders)
		fd_cleanup(folder);
	free(logs->folders.items);
	*logs = (struct v8_logs){ 0 };
}
