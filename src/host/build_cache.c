#include "host/build_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"

static char *cache_root(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");

	return chosen ? string_format("%s", chosen)
		      : string_format("%s/.debug", getenv("HOME") ?: ".");
}

char *build_cache_path(const struct build_id *id, const char *kind)
{
	AUTO_FREE char *root = cache_root();
	struct build_id_text hex = build_id_text(id);

	return string_format("%s/.build-id/%.2s/%s/%s", root, hex.text, hex.text + 2, kind);
}

/* A failure shows when the file itself is made. A copy may be of something secret. */
static void parents_make(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
}

static struct error *bytes_copy(int from, int to, const char *name)
{
	enum {
		CHUNK = 1 << 20
	};
	AUTO(buffer) struct buffer chunk = { 0 };

	for (off_t at = 0;;) {
		ssize_t count = pread(from, buffer_reserve(&chunk, CHUNK), CHUNK, at);
		if (count <= 0)
			return count ? error_errno("cannot read what belongs in %s", name) : NULL;
		at += count;
		chunk.size = count;
		TRY(buffer_write(&chunk, to, name));
	}
}

/* It appears whole, or not at all. */
static struct error *file_copy(int from, char *path)
{
	AUTO_FREE char *temporary = string_format("%s.XXXXXX", path);

	parents_make(path);
	AUTO_CLOSE int to = mkostemp(temporary, O_CLOEXEC);
	if (to < 0)
		return error_errno("cannot write to %s", path);

	struct error *error = bytes_copy(from, to, path);
	if (!error && rename(temporary, path))
		error = error_errno("cannot write to %s", path);
	if (error)
		unlink(temporary);
	return error;
}

struct error *build_cache_add(const struct build_id *id, const char *kind, const char *path, int fd)
{
	AUTO_FREE char *link = build_cache_path(id, kind);
	if (!access(link, F_OK))
		return NULL;

	AUTO_FREE char *root = cache_root();
	AUTO_FREE char *folder =
		string_format("../../%s/%s", path + (*path == '/'), build_id_text(id).text);
	AUTO_FREE char *copy = string_format("%s/%s/%s", root, folder + strlen("../../"), kind);
	TRY(file_copy(fd, copy));

	*strrchr(link, '/') = '\0';
	parents_make(link);
	unlink(link);
	if (symlink(folder, link) && errno != EEXIST)
		return error_errno("cannot write to %s", link);
	return NULL;
}
