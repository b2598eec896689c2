/* libdebuginfod brings thirty libraries with it, which take longer to load than most runs take. */
#include "binary/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define LIBRARY "libdebuginfod.so.1"

static const char *const finders[] = {
	[DEBUGINFOD_EXECUTABLE] = "debuginfod_find_executable",
	[DEBUGINFOD_DEBUG_FILE] = "debuginfod_find_debuginfo",
};

const char *debuginfod_servers(void)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	return servers && servers[strspn(servers, " ")] ? servers : NULL;
}

struct error *debuginfod_fetch(enum debuginfod_kind kind, struct bytes build_id, char **ret)
{
	const char *servers = debuginfod_servers();

	*ret = NULL;
	if (!servers || !build_id.size)
		return NULL;

	void *library = dlopen(LIBRARY, RTLD_LAZY); /* for good: curl cannot be unloaded */
	if (!library)
		return error_hint(error_new("cannot ask debuginfod: %s", dlerror()),
				  "install " LIBRARY ", or unset DEBUGINFOD_URLS");
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const uint8_t *, int, char **) = dlsym(library, finders[kind]);
	void (*end)(void *) = dlsym(library, "debuginfod_end");

	void *client = begin();
	if (!client)
		return error_new("cannot start a debuginfod client");
	int fd = find(client, build_id.data, (int)build_id.size, ret);
	end(client);
	if (fd >= 0)
		close(fd);
	if (fd >= 0 || fd == -ENOENT)
		return NULL;
	errno = -fd;
	return error_hint(error_errno("cannot fetch from %s", servers),
			  "to do without debuginfod, unset DEBUGINFOD_URLS");
}
