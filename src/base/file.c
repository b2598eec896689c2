#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>

struct error *file_open_regular(int folder, const char *path, int flags, int *ret)
{
	struct stat file;

	if (fstatat(folder, path, &file, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0))
		return error_errno("cannot open it");
	if (!S_ISREG(file.st_mode))
		return error_new("it is not a regular file");
	*ret = openat(folder, path, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return *ret < 0 ? error_errno("cannot open it") : NULL;
}

bool file_is_at(const struct stat *file, const char *path)
{
	struct stat there;

	return !stat(path, &there) && there.st_dev == file->st_dev && there.st_ino == file->st_ino;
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
