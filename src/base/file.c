#include "base/file.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/path.h"

/* Opening some devices is an act, so the very file that was looked at is opened, through /proc. */
struct error *file_open_regular(int folder, const char *path, int flags, int *ret)
{
	AUTO(path_end) struct path_end end = { -1 };
	AUTO_CLOSE int held = -1;
	struct stat file;
	struct error *error =
		path_follow(folder, path, flags & O_NOFOLLOW ? PATH_STOPS_AT_LINK : PATH_READS,
			    &end)
			?: path_end_open(&end, O_PATH, 0, &held);

	if (error)
		return error_prefix(error, "cannot open it");
	if (fstat(held, &file) || !S_ISREG(file.st_mode))
		return error_new("it is not a regular file");

	AUTO_FREE char *same = string_format("/proc/self/fd/%d", held);
	*ret = open(same, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (*ret >= 0)
		return NULL;
	fd_cleanup(&held); /* there is no /proc, or no fd to spare */
	error = path_end_open(&end, O_RDONLY | O_NONBLOCK, 0, ret);
	return error ? error_prefix(error, "cannot open it") : NULL;
}

bool file_is_at(const struct stat *file, const char *path)
{
	struct stat there;

	return !stat(path, &there) && there.st_dev == file->st_dev && there.st_ino == file->st_ino;
}

struct error *file_spare_program(const char *path)
{
	AUTO_CLOSE int fd = -1;
	char start[SELFMAG] = "";
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return NULL;
	error_free(file_open_regular(AT_FDCWD, path, 0, &fd));

	bool may_run = read(fd, start, sizeof start) < 0 || !memcmp(start, "#!", 2);
	if (memcmp(start, ELFMAG, SELFMAG) != 0 && !(may_run && file.st_mode & S_IXUSR))
		return NULL;
	return error_hint(error_new("%s is a program, which would be overwritten", path),
			  "write to another file");
}

struct error *file_read(int fd, off_t from, size_t size, struct buffer *out)
{
	for (ssize_t got = 1; size && got; size -= got, from += got, out->size += got) {
		got = pread(fd, buffer_reserve(out, size), size, from);
		if (got < 0)
			return error_errno("cannot read it");
	}
	return NULL;
}

struct error *file_read_whole(int fd, uint64_t limit, struct buffer *out)
{
	struct stat file;

	if (fstat(fd, &file))
		return error_errno("cannot read it");
	if ((uint64_t)file.st_size > limit)
		return error_new("it is larger than the limit of %" PRIu64 " MB", limit >> 20);
	return file_read(fd, 0, file.st_size, out);
}
