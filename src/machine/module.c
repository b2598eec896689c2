#include <sys/utsname.h>

#include "host/kernel.h"
#include "machine/module_kinds.h"

/* A recording may not say where it is from. */
bool modules_recorded_here(const struct modules *set)
{
	const struct facts *facts = set->facts;
	struct utsname here;

	return set->search->live ||
	       (!uname(&here) && facts->hostname && !strcmp(facts->hostname, here.nodename) &&
		facts->os_release && !strcmp(facts->os_release, here.release));
}

void module_seek(struct module *module)
{
	if (module->sought)
		return;
	module->sought = true;
	if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO)
		module->fault = module_file_seek(module);
	else if (module->kind == MODULE_KERNEL)
		module->fault = module_kernel_seek(module);
	else if (module->kind == MODULE_JIT)
		module->fault = module_jit_seek(module);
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
	*ret = module->kind == MODULE_KERNEL ? module_kernel_address(module, offset) : offset;
	return true;
}

const struct symbol *module_symbol(struct module *module, uint64_t offset)
{
	uint64_t address;

	if (!module_address(module, offset, &address))
		return NULL;
	if (module->kind == MODULE_KERNEL)
		return module_kernel_symbol(module, address);
	return module->object ? symbols_find(object_symbols(module->object), address) : NULL;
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
	if (!module->build_id.size)
		return NULL;
	if (module->object)
		return module_file_cache(module);
	return module == module->set->kernel ? module_kernel_cache(module) : NULL;
}
