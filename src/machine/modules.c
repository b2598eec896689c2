#include "machine/modules.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <time.h>

#include "abi/jit_code.h"

static const char *intern(struct modules *modules, const char *text)
{
	return strings_intern(modules->strings, text, strlen(text));
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool path_is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon",		"/dev/zero",
					      "/anon_hugepage", "/SYSV",
					      "[heap]",		"[stack",
					      "[anon:",		"/memfd:doublemapper" };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (starts_with(path, starts[i]))
			return true;
	return false;
}

bool mapping_is_jit(const struct mapping_record *mapping)
{
	return path_is_anonymous(mapping->path) && mapping->protection & PROT_EXEC;
}

/* The vDSO of a 32-bit process is another file by the same name. */
bool module_is_narrow_vdso(const struct module *module)
{
	return module->kind == MODULE_VDSO && module->origin.end <= UINT32_MAX;
}

/* "/lib/modules/6.1/kernel/snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *kernel_module_name(struct modules *modules, const char *path)
{
	const char *file = basename(path), *suffix = strstr(file, ".ko");
	if (!suffix)
		return intern(modules, file);

	AUTO_FREE char *name = string_format("[%.*s]", (int)(suffix - file), file);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return intern(modules, name);
}

static void module_describe(struct modules *modules, const struct perf_record *record,
			    struct module *module)
{
	const struct mapping_record *mapping = &record->mapping;
	const char *path = mapping->path;

	module->path = intern(modules, path);
	module->name = intern(modules, basename(path));
	if (perf_record_mode(record) == PERF_RECORD_MISC_KERNEL) {
		module->kind = MODULE_KERNEL;
		if (starts_with(path, KERNEL_NAME) || starts_with(path, "__entry_SYSCALL_64"))
			module->path = module->name = intern(modules, KERNEL_NAME);
		else
			module->name = kernel_module_name(modules, path);
	} else if (mapping_is_jit(mapping)) {
		AUTO_FREE char *map = string_format("/tmp/perf-%u.map", record->pid);
		AUTO_FREE char *name = string_format(JIT_NAME " tid %u", record->pid);
		module->kind = MODULE_JIT;
		module->path = intern(modules, map);
		module->name = intern(modules, name);
	} else if (!strcmp(path, "[vdso]")) {
		module->kind = MODULE_VDSO;
	} else if (*path != '/' || path_is_anonymous(path)) {
		module->kind = MODULE_OTHER;
	} else {
		module->origin.inode = mapping->inode;
		module->origin.generation = mapping->generation;
	}
}

static char *hash_key(const struct module *module)
{
	return string_format("%" PRIu64 " %" PRIu64 " %s", module->origin.inode,
			     module->origin.generation, module->path);
}

void module_hash_store(const struct module *module, struct buffer *hashes)
{
	AUTO_FREE char *key = hash_key(module);

	buffer_add(hashes, &module->build_id, sizeof module->build_id);
	buffer_add(hashes, key, strlen(key) + 1);
}

/* For a mapping that does not say which build it is of. */
static void identity_recall(struct modules *modules, struct module *module)
{
	AUTO_FREE char *key = hash_key(module);
	const char *path = module_is_narrow_vdso(module) ? "[vdso32]" : module->path;

	module->build_id = listed_hash(&modules->listed, modules->facts, key);
	module->is_hashed = module->build_id.size;
	if (!module->is_hashed)
		module->build_id = listed_build(&modules->listed, modules->facts, path);
}

static struct module *modules_add(struct modules *modules, const struct module *like)
{
	struct module *module = *VECTOR_ADD(&modules->all) = NEW(struct module);

	*module = *like;
	module->set = modules;
	return module;
}

/* A kernel module that is loaded again may be another build, and only its address tells. */
static uint64_t identity_key(struct modules *modules, const struct module *like)
{
	bool is_loaded = like->kind == MODULE_KERNEL && strcmp(like->name, KERNEL_NAME) != 0;
	AUTO_FREE char *identity = string_format(
		"%d %d %lx %lx %lx %s %s", like->kind, module_is_narrow_vdso(like),
		is_loaded ? like->origin.start : 0, like->origin.inode, like->origin.generation,
		build_id_text(&like->build_id).text, like->path);

	return (uintptr_t)intern(modules, identity);
}

void modules_apply(struct modules *modules, const struct perf_record *record)
{
	if (!modules->search->live || modules->search->without_jits)
		return;
	if (!modules->jits)
		modules->jits = jit_watch_new(CLOCK_MONOTONIC);
	jit_watch_apply(modules->jits, record);
}

struct module *modules_for_mapping(struct modules *modules, const struct perf_record *record)
{
	const struct mapping_record *mapping = &record->mapping;
	struct module like = { .build_id = mapping->build_id,
			       .origin = { record->pid, mapping->start,
					   mapping->start + mapping->size } };

	module_describe(modules, record, &like);
	if (jit_dump_is_path(like.path))
		map_put(&modules->jit_dumps, record->pid, (char *)like.path);
	modules->monotonic |= record->event && record->event->attr.use_clockid &&
			      record->event->attr.clockid == CLOCK_MONOTONIC;

	uint64_t key = identity_key(modules, &like);
	struct module *module = map_get(&modules->by_identity, key);
	if (module && module->fault && modules->search->live && module_is_narrow_vdso(module)) {
		/* The last process ended before it could be read. */
		error_free(TAKE(module->fault));
		module->sought = false;
	}
	if (module) {
		if (!module->sought) /* its latest process is the likeliest to be there still */
			module->origin = like.origin;
		return module;
	}

	if (!like.build_id.size && !modules->search->live)
		identity_recall(modules, &like);
	module = modules_add(modules, &like);
	map_put(&modules->by_identity, key, module);
	if (like.kind == MODULE_KERNEL && starts_with(mapping->path, KERNEL_NAME)) {
		modules->kernel = module;
		modules->anchor = intern(modules, mapping->path + strlen(KERNEL_NAME));
		modules->anchor_address = mapping->offset;
	}
	return module;
}

struct module *modules_for_ksymbol(struct modules *modules, const struct perf_record *record)
{
	const char *name = intern(modules, record->ksymbol.name);

	return modules_add(modules,
			   &(struct module){ MODULE_KERNEL, name, name,
					     .origin.start = record->ksymbol.start, .sought = true,
					     .only_symbol = { record->ksymbol.start,
							      record->ksymbol.size, name } });
}

static void module_free(struct module *module)
{
	object_cleanup(&module->object);
	jit_names_cleanup(&module->jit_names);
	strings_cleanup(&module->jit_strings);
	error_free(module->fault);
	free(module);
}

static void module_forget(struct modules *modules, struct module *module)
{
	if (module->kind == MODULE_JIT) {
		map_remove(&modules->jit_dumps, module->origin.pid);
		if (modules->jits)
			jit_watch_forget(modules->jits, module->origin.pid);
	}
	module_free(module);
}

void modules_sweep(struct modules *modules, struct map *kept)
{
	AUTO(map) struct map identities = modules->by_identity;
	size_t count = 0;

	address_keep(kept, modules->kernel);
	address_keep(kept, modules->anchor);
	VECTOR_EACH(each, &modules->all) {
		struct module *module = *each;
		if (!module->has_samples && !map_get(kept, (uintptr_t)module)) {
			module_forget(modules, module);
			continue;
		}
		module->has_samples = false;
		address_keep(kept, module);
		address_keep(kept, module->path);
		address_keep(kept, module->name);
		modules->all.items[count++] = module;
	}
	modules->all.count = count;
	modules->by_identity = (struct map){ 0 };
	MAP_EACH(entry, &identities) {
		if (!map_get(kept, (uintptr_t)entry->value))
			continue;
		map_put(&modules->by_identity, entry->key, entry->value);
		map_put(kept, entry->key, entry->value); /* the key is a string's address */
	}
	MAP_EACH(entry, &modules->jit_dumps)
		address_keep(kept, entry->value);
}

void modules_cleanup(struct modules *modules)
{
	foresight_cleanup(&modules->foresight);
	VECTOR_EACH(module, &modules->all)
		module_free(*module);
	kallsyms_cleanup(&modules->kallsyms);
	kallsyms_cleanup(&modules->running_kallsyms);
	jit_watch_cleanup(&modules->jits);
	free(modules->all.items);
	map_cleanup(&modules->by_identity);
	listed_cleanup(&modules->listed);
	map_cleanup(&modules->jit_dumps);
}
