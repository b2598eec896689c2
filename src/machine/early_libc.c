#include "machine/early_libc.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>

#include "base/file.h"
#include "host/thread.h"

struct early_libc {
	struct object *object; /* the thread's, until that is joined */
	struct build_id id;
	pthread_t thread;
	bool runs;
};

static void *libc_read(void *context)
{
	struct early_libc *libc = context;
	const struct symbol *function = symbols_named(object_symbols(libc->object), "getpid");
	const struct source_frame *frames;

	if (!function || !object_source(libc->object, function->start, &frames))
		object_free(TAKE(libc->object));
	return NULL;
}

static struct error *libc_open(struct object **ret)
{
	Dl_info found;
	int fd = -1;

	if (!dladdr(gnu_get_libc_version(), &found))
		return error_new("sonde has no shared C library");
	TRY(file_open_regular(AT_FDCWD, found.dli_fname, 0, &fd));
	return object_open(fd, found.dli_fname, "", ret);
}

struct early_libc *early_libc_start(void)
{
	AUTO(early_libc) struct early_libc *libc = NEW(struct early_libc);

	error_free(libc_open(&libc->object));
	if (!libc->object)
		return NULL;
	libc->id = *object_build_id(libc->object);
	object_stay_offline(libc->object);
	libc->runs = libc->id.size && thread_start_beside(&libc->thread, libc_read, libc);
	return libc->runs ? TAKE(libc) : NULL;
}

void early_libc_await(struct early_libc *libc)
{
	if (libc->runs)
		pthread_join(libc->thread, NULL);
	libc->runs = false;
}

void early_libc_free(struct early_libc *libc)
{
	early_libc_await(libc);
	object_cleanup(&libc->object);
	free(libc);
}

struct object *early_libc_take(struct early_libc *libc, const struct build_id *wanted)
{
	if (!build_id_equal(&libc->id, wanted))
		return NULL;
	early_libc_await(libc);
	return TAKE(libc->object);
}
