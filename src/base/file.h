/* Files that someone else named. Errors call the file "it", for the caller to say which. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

/* To read, by the rules of path.h. It opens no device or FIFO. `flags` may be O_NOFOLLOW. */
struct error *file_open_regular(int folder, const char *path, int flags, int *ret) MUST_CHECK;

/* Whether the path leads to that very file. */
bool file_is_at(const struct stat *file, const char *path);

/* For an output. Fails, naming it, if the path leads to a binary or to an executable script. */
struct error *file_spare_program(const char *path) MUST_CHECK;

/* Adds `size` bytes, or as many as there are. */
struct error *file_read(int fd, off_t from, size_t size, struct buffer *out) MUST_CHECK;
struct error *file_read_whole(int fd, uint64_t limit, struct buffer *out) MUST_CHECK;
