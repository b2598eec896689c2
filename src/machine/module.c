#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "abi/jit_code.h"
#include "base/file.h"
#include "binary/debuginfod.h"
#include "host/build_cache.h"
#include "host/kernel.h"
#include "machine/modules.h"

static const char *const cache_kinds[] = {
	[MODULE_FILE] = "elf", [MODULE_VDSO] = "vdso", [MODULE_KERNEL] = "kallsyms"
};

/* The last resort, for what has no identity of its own. A recording may not say where it is from.
 */
static bool recorded_here(const struct modules *set)
{
	const struct facts *facts = set->facts;
	struct utsname here;

	return set->search->live ||
	       (!uname(&here) && facts->hostname && !strcmp(facts->hostname, here.nodename) &&
		facts->os_release && !strcmp(facts->os_release, here.release));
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
	if (!module->build_id.size && !vouched && !recorded_here(module->set))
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
		module->is_hashed = !module->build_id.size;
		if (module->is_hashed)
			module->build_id = contents_hash(fd);
		module->modified = modified_at(fd);
		object_stay_offline(object);
	}
	if (module->build_id.size) {
		AUTO_FREE char *cached = build_cache_path(&module->build_id, "debug");
		object_suggest_debug_file(object, cached);
	}
	module->object = TAKE(object);
	return NULL;
}

/* Frees `path`. */
static struct error *path_try(struct module *module, char *path, bool vouched)
{
	AUTO_FREE char *owned = path;
	int fd = -1;

	TRY(file_open_regular(AT_FDCWD, path, 0, &fd));
	return object_adopt(module, fd, vouched);
}

static struct error *first_choice_try(struct module *module)
{
	const char *symfs = module->set->search->symfs;

	if (module->kind == MODULE_FILE)
		return path_try(module, string_format("%s%s", symfs ?: "", module->path), symfs);
	if (module->origin.end <= UINT32_MAX && !module->build_id.size)
		return error_new("it is the vDSO of a 32-bit process");

	int fd = kernel_vdso_open();
	return fd < 0 ? error_new("this process has no vDSO") : object_adopt(module, fd, false);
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
	return module->build_id.size
		       ? build_cache_path(&module->build_id, cache_kinds[module->kind])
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
static struct error *file_seek(struct module *module)
{
	typedef char *path_maker(const struct module *module);
	static path_maker *const while_live[] = { in_own_root, in_own_mapping, as_own_program,
						  in_cache, NULL };
	static path_maker *const afterwards[] = { in_cache, from_debuginfod, NULL };
	AUTO(error) struct error *error = first_choice_try(module);

	for (path_maker *const *maker = module->set->search->live ? while_live : afterwards;
	     *maker && !module->object; maker++) {
		char *path = (*maker)(module);
		if (path)
			error_free(path_try(module, path, false));
	}
	return module->object ? NULL : TAKE(error);
}

static struct error *kernel_table_read(struct module *kernel)
{
	const struct module_search *search = kernel->set->search;
	struct build_id running = kernel_build_id();

	if (search->vmlinux)
		return path_try(kernel, string_format("%s", search->vmlinux), true);
	if (search->kallsyms)
		return symbols_read_kallsyms(search->kallsyms, &kernel->set->kallsyms);
	if (kernel->build_id.size ? build_id_equal(&kernel->build_id, &running)
				  : recorded_here(kernel->set))
		return symbols_read_kallsyms("/proc/kallsyms", &kernel->set->kallsyms);

	AUTO_FREE char *cached = build_cache_path(&kernel->build_id, cache_kinds[MODULE_KERNEL]);
	if (kernel->build_id.size && !access(cached, R_OK))
		return symbols_read_kallsyms(cached, &kernel->set->kallsyms);
	return error_hint(error_new("it is not the kernel that runs here"),
			  "give its --kallsyms or --vmlinux");
}

static const struct symbols *kernel_table(const struct modules *set)
{
	return set->kernel->object ? object_symbols(set->kernel->object) : set->kallsyms;
}

/* Each boot puts the kernel somewhere else, so one symbol's address is recorded to measure by. */
static struct error *kernel_seek(struct module *kernel)
{
	struct modules *set = kernel->set;

	TRY(kernel_table_read(kernel));
	if (!set->anchor_address)
		return error_hint(error_new("its addresses were hidden from the recorder"),
				  "record as root, or with kernel.kptr_restrict at 0");

	const struct symbol *anchor = symbols_named(kernel_table(set), set->anchor);
	if (!anchor)
		return error_new("its symbols lack '%s', which tells where it was loaded",
				 set->anchor);
	set->slide = anchor->start - set->anchor_address;
	return NULL;
}

static void module_seek(struct module *module);

static struct error *kernel_module_seek(const struct module *module)
{
	struct modules *set = module->set;

	if (set->kernel)
		module_seek(set->kernel);
	if (!set->kernel || set->kernel->fault || !set->kallsyms || set->slide)
		return error_hint(
			error_new("no kallsyms of the boot that it was loaded in is at hand"),
			"give one with --kallsyms");
	return NULL;
}

/* What a recorder that `watched` passed over is not the process's own, unless it came later. */
static struct error *jit_file_read(const struct module *module, bool watched, struct buffer *codes)
{
	const struct modules *set = module->set;
	const char *symfs = set->search->symfs;
	const char *dump = map_get(&set->jit_dumps, module->origin.pid);
	AUTO_FREE char *path = string_format("%s%s", symfs ?: "", dump ?: module->path);
	AUTO(buffer) struct buffer file = { 0 };
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if ((!symfs && !recorded_here(set)) || stat(path, &status) ||
	    (!symfs && watched && status.st_mtime < set->facts->file.modified))
		return error_hint(
			error_new("its JIT left no %s here", dump ?: "such map"),
			"run node with --perf-basic-prof, or java with -XX:+DumpPerfMapAtExit");
	TRY(file_open_regular(AT_FDCWD, path, O_NOFOLLOW, &fd));
	TRY(file_read_whole(fd, JIT_FILE_LIMIT, &file));
	if (dump)
		return jit_dump_parse(buffer_bytes(&file), set->monotonic, codes);

	size_t strays = jit_map_parse(buffer_bytes(&file), JIT_ANY_MOMENT, codes);
	return strays ? error_new("%zu of its lines are not START SIZE NAME", strays) : NULL;
}

static struct error *jit_seek(struct module *module)
{
	struct bytes stored =
		jit_logs_find(buffer_bytes(&module->set->facts->jit_logs), module->origin.pid);
	AUTO(buffer) struct buffer codes = { 0 };
	struct error *fault = stored.size ? NULL : jit_file_read(module, stored.data, &codes);

	module->jit_names = jit_names_new(module->set->strings);
	jit_names_add(module->jit_names, stored.size ? stored : buffer_bytes(&codes));
	module->jit_is_dated =
		stored.size ||
		(module->set->monotonic && map_get(&module->set->jit_dumps, module->origin.pid));
	return fault;
}

static void module_seek(struct module *module)
{
	if (module->sought)
		return;
	module->sought = true;
	if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO)
		module->fault = file_seek(module);
	else if (module == module->set->kernel)
		module->fault = kernel_seek(module);
	else if (module->kind == MODULE_KERNEL)
		module->fault = kernel_module_seek(module);
	else if (module->kind == MODULE_JIT)
		module->fault = jit_seek(module);
}

struct object *module_object(struct module *module)
{
	module_seek(module);
	return module->fault ? NULL : module->object;
}

const struct error *module_fault(const struct module *module)
{
	return module->fault ?: module->object ? object_warning(module->object) : NULL;
}

bool module_address(struct module *module, uint64_t offset, uint64_t *ret)
{
	module_seek(module);
	if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO)
		return module->object && object_address(module->object, offset, ret);
	*ret = offset + (module == module->set->kernel ? module->set->slide : 0);
	return true;
}

const struct symbol *module_symbol(struct module *module, uint64_t offset)
{
	uint64_t address;

	if (!module_address(module, offset, &address))
		return NULL;
	if (module->only_symbol.name)
		return &module->only_symbol;
	if (module->kind == MODULE_KERNEL)
		return module->fault ? NULL : symbols_find(kernel_table(module->set), address);
	return module->object ? symbols_find(object_symbols(module->object), address) : NULL;
}

const struct symbol *module_jit_symbol(struct module *module, uint64_t address, uint64_t time)
{
	if (module->set->search->live)
		return NULL;
	module_seek(module);

	const struct symbol *symbol = jit_names_find(module->jit_names, address, time);
	if (symbol && !module->fault && !module->jit_is_dated && jit_name_is_doubtful(symbol))
		module->fault = error_hint(error_new("it names some addresses twice, and cannot "
						     "tell which name held when"),
					   "'sonde record' dates the names as they appear");
	return symbol;
}

void module_pin(struct module *module)
{
	if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO)
		module_seek(module);
	else if (module == module->set->kernel)
		module->build_id = kernel_build_id();
}

struct error *module_cache(struct module *module)
{
	bool is_kernel = module == module->set->kernel && module->set->anchor_address;
	AUTO_CLOSE int kallsyms = is_kernel ? open("/proc/kallsyms", O_RDONLY | O_CLOEXEC) : -1;
	int fd = module->object ? object_fd(module->object) : kallsyms;

	if (fd < 0 || !module->build_id.size)
		return NULL;
	if (module->object && modified_at(fd) != module->modified)
		return error_new("%s was overwritten while it was being recorded", module->path);
	return build_cache_add(&module->build_id, cache_kinds[module->kind], module->path, fd);
}
