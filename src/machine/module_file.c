/* Finds the very file that was mapped, wherever it is now. */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "binary/debuginfod.h"
#include "host/build_cache.h"
#include "host/kernel.h"
#include "machine/module_kinds.h"

static const char *cache_kind(const struct module *module)
{
	return module->kind == MODULE_VDSO ? "vdso" : "elf";
}

/* The device is not compared: overlayfs and btrfs show stat() another one than they do perf. */
static bool inode_is_recorded(const struct module *module, int fd)
{
	struct stat file;
	long generation = 0;
	int64_t recorded = module->set->facts->file.modified;

	if (fstat(fd, &file) || (module->origin.inode && file.st_ino != module->origin.inode))
		return false;
	/* Copying over a file keeps its inode. */
	if (module->kind == MODULE_FILE && recorded && file.st_mtime > recorded)
		return false;
	return !module->origin.generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == (uint32_t)module->origin.generation;
}

static uint64_t modified_at(int fd)
{
	struct stat file = { 0 };

	fstat(fd, &file);
	return file.st_mtim.tv_sec * 1000 * MILLISECOND + file.st_mtim.tv_nsec;
}

/* Stands in for the build-id of a file that has none. */
static struct build_id contents_hash(int fd)
{
	AUTO(buffer) struct buffer piece = { 0 };
	XXH3_state_t state;
	struct build_id id = { .size = sizeof(XXH128_canonical_t) };

	XXH3_128bits_reset(&state);
	for (off_t at = 0; !at || piece.size; at += 1 << 20) {
		piece.size = 0;
		error_free(file_read(fd, at, 1 << 20, &piece));
		XXH3_128bits_update(&state, piece.data, piece.size);
	}
	XXH128_canonicalFromHash((XXH128_canonical_t *)id.bytes, XXH3_128bits_digest(&state));
	return id;
}

/* A `vouched` file needs no identity, though it must fit any that there is. */
static struct error *object_check(const struct module *module, const struct object *object,
				  bool vouched)
{
	int fd = object_fd(object);
	struct build_id id = module->is_hashed ? contents_hash(fd) : *object_build_id(object);

	if (module->build_id.size ? !build_id_equal(&module->build_id, &id)
				  : !vouched && !inode_is_recorded(module, fd))
		return error_hint(error_new("the file there now is not the one that was recorded"),
				  "point --symfs at the old build, or record again");
	if (!module->build_id.size && !vouched && !modules_recorded_here(module->set))
		return error_hint(error_new("it was recorded elsewhere, and without a build-id"),
				  "point --symfs at a copy of that machine's files");
	return NULL;
}

/* Takes over `fd`. */
static struct error *object_adopt(struct module *module, int fd, bool vouched)
{
	const struct module_search *search = module->set->search;
	AUTO_FREE char *own_root = string_format("/proc/%u/root", module->origin.pid);
	AUTO(object) struct object *object = NULL;

	TRY(object_open(fd, module->path, search->live ? own_root : search->symfs ?: "", &object));
	TRY(object_check(module, object, vouched));
	if (search->live) {
		module->build_id = *object_build_id(object);
		module->modified = modified_at(fd);
		object_stay_offline(object);
	}
	if (module->build_id.size) {
		AUTO_FREE char *cached = build_cache_path(&module->build_id, "debug");
		object_suggest_debug_file(object, cached);
	}
	module->object = search->libc ? early_libc_take(search->libc, &module->build_id) : NULL;
	module->object = module->object ?: TAKE(object);
	return NULL;
}

static struct error *path_try(struct module *module, const char *path, bool vouched)
{
	int fd = -1;

	TRY(file_open_regular(AT_FDCWD, path, 0, &fd));
	return object_adopt(module, fd, vouched);
}

/* Ours is not that of a 32-bit process, which only such a process can show. */
static struct error *vdso_try(struct module *module)
{
	bool narrow = module_is_narrow_vdso(module);
	int fd = -1;

	if (!narrow)
		fd = kernel_vdso_open();
	else if (module->set->search->live)
		fd = kernel_narrow_vdso_open(module->origin.pid);
	if (fd >= 0)
		return object_adopt(module, fd, false);
	return error_new(narrow ? "it is the vDSO of a 32-bit process, and no copy was kept"
				: "this process has no vDSO");
}

static struct error *first_choice_try(struct module *module)
{
	const char *symfs = module->set->search->symfs;

	if (module->kind == MODULE_VDSO)
		return vdso_try(module);

	AUTO_FREE char *path = string_format("%s%s", symfs ?: "", module->path);
	return path_try(module, path, symfs);
}

/* Each of these gives another path at which the file may be, or NULL. */
static char *in_own_root(const struct module *module)
{
	return string_format("/proc/%u/root%s", module->origin.pid, module->path);
}

static char *in_own_mapping(const struct module *module)
{
	return string_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, module->origin.pid,
			     module->origin.start, module->origin.end);
}

static char *as_own_program(const struct module *module)
{
	return string_format("/proc/%u/exe", module->origin.pid);
}

static char *in_cache(const struct module *module)
{
	return module->build_id.size ? build_cache_path(&module->build_id, cache_kind(module))
				     : NULL;
}

static char *from_debuginfod(const struct module *module)
{
	struct bytes id = { module->build_id.bytes, module->build_id.size };
	char *path = NULL;

	if (id.size && !module->is_hashed)
		error_free(debuginfod_fetch(DEBUGINFOD_EXECUTABLE, id, &path));
	return path;
}

/* What stands at its own path tells the user most, so that is the fault that is kept. */
struct error *module_file_seek(struct module *module)
{
	typedef char *path_maker(const struct module *module);
	static path_maker *const while_live[] = { in_own_root, in_own_mapping, as_own_program,
						  in_cache, NULL };
	static path_maker *const afterwards[] = { in_cache, from_debuginfod, NULL };
	AUTO(error) struct error *error = first_choice_try(module);

	for (path_maker *const *maker = module->set->search->live ? while_live : afterwards;
	     *maker && !module->object; maker++) {
		AUTO_FREE char *path = (*maker)(module);
		if (path)
			error_free(path_try(module, path, false));
	}
	return module->object ? NULL : TAKE(error);
}

struct error *module_file_adopt(struct module *module, const char *path)
{
	return path_try(module, path, true);
}

/* A file that has been overwritten since it was mapped gets a hash that no file has. */
void module_identify(struct module *module)
{
	if (module->build_id.size || !module->object)
		return;

	int fd = object_fd(module->object);
	module->is_hashed = true;
	module->build_id = contents_hash(fd);
	if (modified_at(fd) != module->modified)
		module->build_id.bytes[0] ^= 1;
}

struct error *module_file_cache(const struct module *module)
{
	int fd = object_fd(module->object);

	if (modified_at(fd) != module->modified)
		return error_new("%s was overwritten while it was being recorded", module->path);
	return build_cache_add(&module->build_id, cache_kind(module), module->path, fd);
}
