#include "datafile/sink_path.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>

#include "base/file.h"
#include "base/path.h"

static struct error *old_keep(struct sink *sink, const struct path_end *end)
{
	AUTO_FREE char *old = string_format("%s.old", end->name);
	AUTO_FREE char *old_path = string_format("%s.old", sink->name);

	sink->has_displaced =
		end->file.st_mode && (!S_ISREG(end->file.st_mode) || end->file.st_size);
	if (!sink->has_displaced) {
		unlinkat(end->folder, end->name, 0);
		return NULL;
	}
	TRY(file_spare_program(old_path));
	if (renameat(end->folder, end->name, end->folder, old))
		return error_errno("cannot keep %s as %s.old", sink->name, sink->name);
	return NULL;
}

/* A device or a FIFO is written to. Anything else makes way for a file that only we have open. */
static struct error *path_open(struct sink *sink, enum path_use use)
{
	const char *path = sink->name;
	AUTO_FREE char *inside = string_format("%s/data", path);
	AUTO(path_end) struct path_end end = { -1 };
	struct stat status;
	bool is_new = stat(path, &status) || S_ISREG(status.st_mode) ||
		      (S_ISDIR(status.st_mode) && !access(inside, F_OK));
	struct error *error = is_new ? path_follow(AT_FDCWD, path, use | PATH_STOPS_AT_LINK, &end)
				     : path_open_output(path, O_WRONLY, true, &sink->fd);

	if (!error && is_new) {
		TRY(file_spare_program(path));
		TRY(old_keep(sink, &end));
		error = path_end_open(&end, O_RDWR | O_CREAT | O_EXCL, 0600, &sink->fd);
	}
	return error ? error_prefix(error, "cannot create %s", path) : NULL;
}

struct error *sink_path_open(struct sink *sink)
{
	return path_open(sink, PATH_WRITES);
}

/* The command may clean its folder, or another recorder there may push this file aside. */
struct error *sink_path_follow(struct sink *sink)
{
	AUTO_FREE char *link = string_format("/proc/self/fd/%d", sink->fd);
	struct stat file;

	if (fstat(sink->fd, &file) || file_is_at(&file, sink->name))
		return NULL;

	char *moved = file.st_nlink ? realpath(link, NULL) : NULL;
	if (moved) {
		free(sink->name);
		sink->name = moved;
		return NULL;
	}

	AUTO_CLOSE int removed = sink->fd;
	sink->fd = -1;
	TRY(path_open(sink, PATH_WRITES | PATH_MAKES_FOLDERS));
	for (off_t at = 0; at < file.st_size;)
		if (sendfile(sink->fd, removed, &at, file.st_size - at) <= 0)
			return error_errno("cannot write to %s", sink->name);
	return NULL;
}

bool sink_path_withdraw(struct sink *sink)
{
	AUTO(path_end) struct path_end end = { -1 };
	AUTO(error)
	struct error *error =
		path_follow(AT_FDCWD, sink->name, PATH_WRITES | PATH_STOPS_AT_LINK, &end);
	AUTO_FREE char *old = string_format("%s.old", end.name);
	struct stat file;

	if (sink->is_pipe || error || fstat(sink->fd, &file) || !file_is_at(&file, sink->name))
		return false;
	return !unlinkat(end.folder, end.name, 0) &&
	       (!sink->has_displaced || !renameat(end.folder, old, end.folder, end.name));
}
