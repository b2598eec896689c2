#include "machine/foresight.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "binary/debuginfod.h"
#include "host/thread.h"
#include "machine/module_kinds.h"

#define MOST_LISTED 256 /* a longer list is of all that was mapped, and not of what was sampled */
#define MOST_FORESEEN 16

struct foreseen {
	struct module module; /* a stand-in, which is in no list */
	off_t size;
	pthread_mutex_t lock; /* held while it is read */
};

struct foresight {
	VECTOR(struct foreseen) binaries;
	pthread_t thread;
	bool is_started;
	atomic_size_t claimed; /* binaries, from the first */
};

/* Returns false if none is left. */
static bool next_read(struct foresight *foresight)
{
	size_t next = foresight->claimed++;

	if (next >= foresight->binaries.count)
		return false;

	struct foreseen *binary = &foresight->binaries.items[next];
	pthread_mutex_lock(&binary->lock);
	if (!binary->module.sought)
		error_free(module_file_seek(&binary->module));
	if (binary->module.object)
		object_symbols(binary->module.object);
	pthread_mutex_unlock(&binary->lock);
	return true;
}

static void *foresight_run(void *foresight)
{
	symbol_demangle_here();
	while (next_read(foresight))
		;
	return NULL;
}

/* Meanwhile it reads the others. */
static void binary_await(struct foresight *foresight, struct foreseen *binary)
{
	do
		if (!pthread_mutex_trylock(&binary->lock))
			return;
	while (next_read(foresight));
	pthread_mutex_lock(&binary->lock);
}

static bool build_is_sought(const struct modules *modules, const struct build_id *id)
{
	VECTOR_EACH(module, &modules->all)
		if ((*module)->sought && build_id_equal(&(*module)->build_id, id))
			return true;
	return false;
}

static int foreseen_compare(const void *first, const void *second)
{
	const struct foreseen *a = first, *b = second;

	return (a->size < b->size) - (a->size > b->size);
}

/* The largest come first, since they would keep the samples waiting longest. */
static void binaries_choose(struct foresight *foresight, struct modules *modules)
{
	VECTOR_EACH(build, &modules->facts->builds) {
		AUTO_FREE char *path =
			string_format("%s%s", modules->search->symfs ?: "", build->path);
		struct stat file;

		if (*build->path != '/' || !build->id.size || stat(path, &file) ||
		    build_is_sought(modules, &build->id))
			continue;
		*VECTOR_ADD(&foresight->binaries) = (struct foreseen){
			{ MODULE_FILE,
			  strings_intern(modules->strings, build->path, strlen(build->path)),
			  .build_id = build->id, .set = modules },
			file.st_size,
			PTHREAD_MUTEX_INITIALIZER
		};
	}
	VECTOR_SORT(&foresight->binaries, foreseen_compare);
	foresight->binaries.count = MIN(foresight->binaries.count, MOST_FORESEEN);
}

struct foresight *foresight_start(struct modules *modules)
{
	struct foresight *foresight = NEW(struct foresight);

	/* Nothing is downloaded on a guess. */
	if (!modules->search->live && !debuginfod_servers() &&
	    modules->facts->builds.count <= MOST_LISTED)
		binaries_choose(foresight, modules);
	foresight->is_started = foresight->binaries.count &&
				thread_start_beside(&foresight->thread, foresight_run, foresight);
	return foresight;
}

void foresight_free(struct foresight *foresight)
{
	foresight->claimed = foresight->binaries.count;
	if (foresight->is_started)
		pthread_join(foresight->thread, NULL);
	VECTOR_EACH(binary, &foresight->binaries)
		object_cleanup(&binary->module.object);
	free(foresight->binaries.items);
	free(foresight);
}

struct object *foresight_take(struct foresight *foresight, const struct module *module)
{
	VECTOR_EACH(binary, &foresight->binaries) {
		if (module->is_hashed || binary->module.path != module->path ||
		    !build_id_equal(&binary->module.build_id, &module->build_id))
			continue;
		binary_await(foresight, binary);
		binary->module.sought = true;
		struct object *object = TAKE(binary->module.object);
		pthread_mutex_unlock(&binary->lock);
		return object;
	}
	return NULL;
}
