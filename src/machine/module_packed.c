/* Finds a module's part of a packed recording. */
#include <inttypes.h>

#include "datafile/pack.h"
#include "machine/module_kinds.h"

/* A recorder may know a file by its inode, and its reader by its build-id, so that comes first. */
char *module_pack_key(const struct module *module)
{
	if (module->kind == MODULE_KERNEL)
		return string_format("kernel %" PRIx64 " %s",
				     strcmp(module->name, KERNEL_NAME) ? module->origin.start : 0,
				     module->path);
	if (module->build_id.size)
		return string_format("build %s %s", build_id_text(&module->build_id).text,
				     module->path);
	return string_format("inode %" PRIu64 " %" PRIu64 " %s%s", module->origin.inode,
			     module->origin.generation, module->path,
			     module_is_narrow_vdso(module) ? "32" : "");
}

static bool module_is_packable(const struct module *module)
{
	return module->kind == MODULE_FILE || module->kind == MODULE_VDSO ||
	       (module->kind == MODULE_KERNEL && !module->only_symbol.name);
}

/* Files that the user points to may have more to say than those that were packed. */
static bool user_has_better(struct module *module)
{
	const struct module_search *search = module->set->search;

	if (module->kind == MODULE_KERNEL ? !search->kallsyms && !search->vmlinux : !search->symfs)
		return false;
	module_seek(module);
	return !module->fault;
}

const struct packed_module *module_packed(struct module *module)
{
	if (module->pack_sought)
		return module->packed;
	module->pack_sought = true;
	if (!module_is_packable(module) || !module->set->facts->pack || user_has_better(module))
		return NULL;

	AUTO_FREE char *key = module_pack_key(module);
	return module->packed = pack_module(module->set->facts->pack, key);
}

bool module_can_answer(struct module *module)
{
	if (!module_is_packable(module))
		return false;
	if (!module_packed(module))
		module_seek(module);
	return module->packed || !module->fault;
}
