#include "host/build_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/path.h"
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

/* It keeps its date, by which newer source is told apart. */
static struct error *file_copy(int from, const char *path)
{
	AUTO(draft) struct draft draft = DRAFT_NONE;
	struct error *error = draft_open(&draft, path, PATH_MAKES_FOLDERS | PATH_STOPS_AT_LINK);
	struct stat status;

	if (error)
		return error_prefix(error, "cannot write to %s", path);
	TRY(bytes_copy(from, draft.fd, path));
	if (fstat(from, &status) ||
	    futimens(draft.fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status.st_mtim }))
		return error_errno("cannot set the date of %s", path);
	return draft_commit(&draft) ? NULL : error_errno("cannot write to %s", path);
}

static char *link_path(const struct build_id *id)
{
	char *link = build_cache_path(id, "");

	*strrchr(link, '/') = '\0';
	return link;
}

static struct error *link_make(const struct build_id *id, const char *target)
{
	AUTO_FREE char *link = link_path(id);
	AUTO(path_end) struct path_end end = { -1 };
	struct error *error = path_follow(
		AT_FDCWD, link, PATH_WRITES | PATH_MAKES_FOLDERS | PATH_STOPS_AT_LINK, &end);

	if (error)
		return error_prefix(error, "cannot write to %s", link);
	unlinkat(end.folder, end.name, 0);
	if (symlinkat(target, end.folder, end.name) && errno != EEXIST)
		return error_errno("cannot write to %s", link);
	return NULL;
}

/* A process can give a memfd any name, even one that climbs out of the cache or into its index. */
static char *link_target(const struct build_id *id, const char *path)
{
	char *target = string_format("../../%s/%s", path + (*path == '/'), build_id_text(id).text);

	for (char *at = target + strlen("../.."); (at = strstr(at, "/.")); at++)
		if (!strncmp(at, "/../", 4) || !strncmp(at, "/.build-id/", 11))
			at[1] = '_';
	return target;
}

struct error *build_cache_add(const struct build_id *id, const char *kind, const char *path, int fd)
{
	AUTO_FREE char *known = build_cache_path(id, kind);
	if (!access(known, F_OK))
		return NULL;

	AUTO_FREE char *root = cache_root();
	AUTO_FREE char *target = link_target(id, path);
	AUTO_FREE char *copy = string_format("%s/%s/%s", root, target + strlen("../../"), kind);
	TRY(file_copy(fd, copy));
	return link_make(id, target);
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
	AUTO(path_end) struct path_end end = { -1 };
	AUTO(error)
	struct error *error = path_follow(AT_FDCWD, path, PATH_WRITES | PATH_STOPS_AT_LINK, &end);

	if (error && error->cause != ENOENT && error->cause != ENOTDIR)
		return error_prefix(TAKE(error), "cannot remove %s", path);
	if (!error &&
	    unlinkat(end.folder, end.name, S_ISDIR(end.file.st_mode) ? AT_REMOVEDIR : 0) &&
	    errno != ENOENT && errno != ENOTEMPTY)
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
