/* Names for the kernel, which may have moved since, and for its modules, which must not have. */
#include <fcntl.h>

#include "host/build_cache.h"
#include "host/kernel.h"
#include "host/perf_support.h"
#include "machine/module_kinds.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"
#define CACHE_KIND "kallsyms"

static bool kernel_is_running(const struct module *kernel)
{
	struct build_id running = kernel_build_id();

	return kernel->build_id.size ? build_id_equal(&kernel->build_id, &running)
				     : modules_recorded_here(kernel->set);
}

static struct error *vmlinux_adopt(struct module *kernel, const char *path)
{
	if (kernel->set->search->live)
		kernel->build_id = kernel_build_id();

	struct error *error = module_file_adopt(kernel, path);
	if (!error)
		return NULL;
	if (!kernel->build_id.size)
		return error_prefix(error, "%s", path);
	return error_hint(error_prefix(error, "%s", path), "-k needs the vmlinux with build-id %s",
			  build_id_text(&kernel->build_id).text);
}

/* The cache comes before /proc, where the kernel takes 40 ms to write the list out. */
static struct error *kernel_table_read(struct module *kernel)
{
	const struct module_search *search = kernel->set->search;
	struct kallsyms **table = &kernel->set->kallsyms;

	if (search->kallsyms) /* beside a vmlinux, it names the modules */
		TRY(kallsyms_read(search->kallsyms, table));
	if (search->vmlinux)
		return vmlinux_adopt(kernel, search->vmlinux);
	if (search->kallsyms)
		return NULL;
	if (kernel->build_id.size) {
		AUTO_FREE char *cached = build_cache_path(&kernel->build_id, CACHE_KIND);
		error_free(kallsyms_read(cached, table));
	}
	if (*table)
		return NULL;
	if (!kernel_is_running(kernel))
		return error_hint(error_new("it is not the kernel that runs here"),
				  "give its --kallsyms or --vmlinux");

	AUTO(error) struct error *error = kallsyms_read(RUNNING_KALLSYMS, table);
	return error && !error->cause ? perf_support_explain_symbols("") : TAKE(error);
}

/* Each boot puts the kernel somewhere else, so one symbol's address is recorded to measure by. */
static struct error *kernel_seek(struct module *kernel)
{
	struct modules *set = kernel->set;

	TRY(kernel_table_read(kernel));
	if (!set->anchor_address)
		return error_hint(error_new("its addresses were hidden from the recorder"),
				  "where it was recorded, 'sonde doctor kernel-symbols' says why");

	kernel->table = set->kallsyms;
	const struct symbol *anchor =
		kernel->object ? symbols_named(object_symbols(kernel->object), set->anchor)
			       : kallsyms_named(kernel->table, set->anchor);
	if (!anchor)
		return error_new("its symbols lack '%s', which tells where it was loaded",
				 set->anchor);
	set->slide = anchor->start - set->anchor_address;
	return NULL;
}

/* Whether it is a table of the recorded boot, with the module where the recording has it. */
static bool table_fits(struct kallsyms *table, const struct module *module)
{
	const struct symbol *anchor = table ? kallsyms_named(table, module->set->anchor) : NULL;

	return anchor && anchor->start == module->set->anchor_address &&
	       kallsyms_owner_starts_at(table, module->name, module->origin.start);
}

/* The kernel's table may be from the cache, and older than the module. */
static struct error *loaded_module_seek(struct module *module)
{
	struct modules *set = module->set;

	if (set->kernel)
		module_seek(set->kernel);
	if (table_fits(set->kallsyms, module)) {
		module->table = set->kallsyms;
		return NULL;
	}
	if (set->kernel && !set->running_kallsyms && kernel_is_running(set->kernel))
		TRY(kallsyms_read(RUNNING_KALLSYMS, &set->running_kallsyms));
	if (!table_fits(set->running_kallsyms, module))
		return error_hint(error_new("no kallsyms at hand has it where it was loaded"),
				  "give --kallsyms a copy from the time of the recording");
	module->table = set->running_kallsyms;
	return NULL;
}

struct error *module_kernel_seek(struct module *module)
{
	return module == module->set->kernel ? kernel_seek(module) : loaded_module_seek(module);
}

uint64_t module_kernel_address(const struct module *module, uint64_t offset)
{
	return offset + (module == module->set->kernel ? module->set->slide : module->origin.start);
}

const struct symbol *module_kernel_symbol(const struct module *module, uint64_t address)
{
	if (module->only_symbol.name)
		return &module->only_symbol;
	if (module->fault)
		return NULL;
	if (module->object)
		return symbols_find(object_symbols(module->object), address);
	return kallsyms_find(module->table, module == module->set->kernel ? "" : module->name,
			     address);
}

struct error *module_kernel_cache(const struct module *kernel)
{
	AUTO_CLOSE int fd = open(RUNNING_KALLSYMS, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || !kernel->set->anchor_address)
		return NULL;
	return build_cache_add(&kernel->build_id, CACHE_KIND, kernel->path, fd);
}
