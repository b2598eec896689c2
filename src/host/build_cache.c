#include "host/build_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "host/folder.h"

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

/* It appears whole, or not at all. It keeps its date, by which newer source is told apart. */
static struct error *file_copy(int from, char *path)
{
	AUTO_FREE char *temporary = string_format("%s.XXXXXX", path);

	parents_make(path);
	AUTO_CLOSE int to = mkostemp(temporary, O_CLOEXEC);
	if (to < 0)
		return error_errno("cannot write to %s", path);

	struct stat status;
	struct error *error = bytes_copy(from, to, path);
	if (!error &&
	    (fstat(from, &status) ||
	     futimens(to, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status.st_mtim })))
		error = error_errno("cannot set the date of %s", path);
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

static char *link_path(const struct build_id *id)
{
	char *link = build_cache_path(id, "");

	*strrchr(link, '/') = '\0';
	return link;
}

/* A link reads "../../PATH/ID". Returns PATH, or NULL if the link leads anywhere else. */
static char *link_read(const struct build_id *id)
{
	AUTO_FREE char *link = link_path(id);
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof target - 1) < 0 || strncmp(target, "../../", 6) != 0)
		return NULL;

	char *path = target + strlen("../.."), *last = strrchr(path, '/');
	if (last == path || strstr(path, "/../") || strcmp(last + 1, build_id_text(id).text) != 0)
		return NULL;
	*last = '\0';
	return string_format("%s", path + (path[1] == '[' || path[1] == '/'));
}

static bool id_parse(const char *hex, struct build_id *ret)
{
	size_t length = strlen(hex);

	if (length % 2 || length / 2 > BUILD_ID_MAX || strspn(hex, "0123456789abcdef") < length)
		return false;
	*ret = (struct build_id){ .size = length / 2 };
	for (size_t i = 0; i < ret->size; i++)
		ret->bytes[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	return true;
}

cached_builds build_cache_list(void)
{
	AUTO_FREE char *root = cache_root();
	AUTO(name_list) name_list firsts = folder_list("??", "%s/.build-id", root);
	cached_builds builds = { 0 };

	VECTOR_EACH(first, &firsts) {
		AUTO(name_list) name_list rests = folder_list("*", "%s/.build-id/%s", root, *first);
		VECTOR_EACH(rest, &rests) {
			AUTO_FREE char *hex = string_format("%s%s", *first, *rest);
			struct cached_build build;
			if (!id_parse(hex, &build.id))
				continue;
			build.path = link_read(&build.id);
			if (build.path)
				*VECTOR_ADD(&builds) = build;
		}
	}
	return builds;
}

void cached_builds_cleanup(cached_builds *builds)
{
	VECTOR_EACH(build, builds)
		free(build->path);
	free(builds->items);
}

/* perf's include what `perf probe` has found. */
static const char *const kinds[] = { "elf", "vdso", "kallsyms", "debug", "probes" };

bool build_cache_has(const struct build_id *id)
{
	for (const char *const *kind = kinds; strcmp(*kind, "probes") != 0; kind++) {
		AUTO_FREE char *copy = build_cache_path(id, *kind);
		if (!access(copy, F_OK))
			return true;
	}
	return false;
}

static struct error *name_remove(const char *path)
{
	if (remove(path) && errno != ENOENT && errno != ENOTDIR && errno != ENOTEMPTY)
		return error_errno("cannot remove %s", path);
	return NULL;
}

/* Only what the cache itself would have made is removed, whatever the link says. */
struct error *build_cache_remove(const struct build_id *id)
{
	AUTO_FREE char *root = cache_root();
	AUTO_FREE char *path = link_read(id);
	if (!path)
		return NULL;

	AUTO_FREE char *folder = string_format("%s/%s/%s", root, path, build_id_text(id).text);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		AUTO_FREE char *copy = string_format("%s/%s", folder, kinds[i]);
		TRY(name_remove(copy));
	}
	TRY(name_remove(folder));

	AUTO_FREE char *link = link_path(id);
	return name_remove(link);
}
