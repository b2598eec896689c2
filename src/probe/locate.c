#include "probe/locate.h"

#include <fcntl.h>

#include "base/cursor.h"
#include "base/file.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#ifdef __aarch64__
#define CACHE_NATIVE 0x0a03
#else
#define CACHE_NATIVE 0x0303
#endif

struct cache_header {
	char magic[sizeof CACHE_MAGIC - 1];
	uint32_t count, unused[6];
};

struct cache_entry {
	uint32_t flags, name, path, unused;
	uint64_t capabilities;
};

static char *path_if_file(const char *path)
{
	struct stat file;

	return !stat(path, &file) && S_ISREG(file.st_mode) ? realpath(path, NULL) : NULL;
}

/* An empty entry means this folder, which has been searched. */
static char *folders_search(const char *folders, const char *name)
{
	for (const char *at = folders ?: ""; *(at += strspn(at, ":"));) {
		int length = (int)strcspn(at, ":");
		AUTO_FREE char *path = string_format("%.*s/%s", length, at, name);
		char *found = path_if_file(path);
		if (found)
			return found;
		at += length;
	}
	return NULL;
}

/* A bare "libc.so" may be a script for the linker, so a short name needs a version after it. */
static bool library_is_called(const char *library, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(library, name, length) &&
	       (!library[length] || !strncmp(library + length, ".so.", 4) ||
		(strstr(name, ".so") && library[length] == '.'));
}

static const char *cache_string(struct bytes table, uint32_t offset)
{
	struct cursor cursor = { table };

	cursor_bytes(&cursor, offset);
	return cursor_string(&cursor);
}

static char *cache_search(const char *name)
{
	AUTO_CLOSE int fd = open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC);
	AUTO(buffer) struct buffer cache = { 0 };
	AUTO(error) struct error *unread = file_read_whole(fd, 64 << 20, &cache);
	/* Before glibc 2.32, a table in an older format comes first. */
	const char *start = unread || !cache.size ? NULL
						  : memmem(cache.data, cache.size, CACHE_MAGIC,
							   strlen(CACHE_MAGIC));

	if (!start)
		return NULL;

	struct bytes table = { (const uint8_t *)start, cache.data + cache.size - start };
	struct cursor cursor = { table };
	uint32_t count = CURSOR_READ(&cursor, struct cache_header).count;
	for (uint32_t i = 0; i < count && !cursor.overrun; i++) {
		struct cache_entry entry = CURSOR_READ(&cursor, struct cache_entry);
		if (entry.flags == CACHE_NATIVE && !entry.capabilities &&
		    library_is_called(cache_string(table, entry.name), name))
			return path_if_file(cache_string(table, entry.path));
	}
	return NULL;
}

struct error *binary_locate(const char *name, char **ret)
{
	if (strchr(name, '/'))
		return (*ret = realpath(name, NULL)) ? NULL : error_errno("cannot open %s", name);
	*ret = path_if_file(name)
		       ?: folders_search(getenv("PATH"), name)
		       ?: folders_search(getenv("LD_LIBRARY_PATH"), name)
		       ?: cache_search(name)
		       ?: folders_search("/lib64:/usr/lib64:/lib:/usr/lib", name);
	return *ret ? NULL
		    : error_hint(error_new("there is no program or library called '%s'", name),
				 "give its path");
}

struct error *binary_open(const char *path, struct object **ret)
{
	char start[2];
	int fd;

	struct error *error = file_open_regular(AT_FDCWD, path, 0, &fd);
	if (error)
		return error_prefix(error, "cannot probe %s", path);

	bool is_script =
		pread(fd, start, sizeof start, 0) == sizeof start && !memcmp(start, "#!", 2);
	error = object_open(fd, path, "", ret);
	return error && is_script
		       ? error_hint(error,
				    "it is a script: give the path of the program that it runs")
		       : error;
}
