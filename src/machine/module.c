#include <sys/utsname.h>

#include "datafile/pack.h"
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
	if (module->kind == MODULE_FILE && module->set->foresight)
		module->object = foresight_take(module->set->foresight, module);
	if (module->object)
		return;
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
	if (module->packed && !(module->outran_pack && module->fault))
		return module->packed->warning.message ? &module->packed->warning : NULL;
	if (module->fault)
		return module->fault;
	if (module->object)
		return object_warning(module->object);
	return module->table ? kallsyms_warning(module->table) : NULL;
}

bool module_is_read(const struct module *module, bool bare)
{
	if (module->symbols && !bare)
		return true;
	if (module->packed || module->fault)
		return false;
	return module->object ? object_is_read(module->object, bare) : module->table != NULL;
}

static const struct packed_place *place_packed(struct module *module, uint64_t offset)
{
	const struct packed_place *place =
		module_packed(module) ? packed_module_place(module->packed, offset) : NULL;

	module->outran_pack |= !place;
	return place;
}

bool module_address(struct module *module, uint64_t offset, uint64_t *ret)
{
	const struct packed_place *packed = place_packed(module, offset);

	if (packed)
		return (*ret = packed->address) != NOT_LOADED;
	module_seek(module);
	if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO)
		return module->object && object_address(module->object, offset, ret);
	*ret = module->kind == MODULE_KERNEL ? module_kernel_address(module, offset) : offset;
	return true;
}

static const struct symbol *own_symbol(struct module *module, uint64_t offset)
{
	uint64_t address;

	if (!module->set->foresight && !module->packed)
		module->set->foresight = foresight_start(module->set);
	if (!module_address(module, offset, &address))
		return NULL;
	if (module->kind == MODULE_KERNEL)
		return module_kernel_symbol(module, address);
	return module->object ? symbols_find(object_symbols(module->object), address) : NULL;
}

static __attribute__((noinline)) const struct symbol *symbol_seek(struct module *module,
								  uint64_t offset)
{
	const struct packed_place *packed = place_packed(module, offset);
	if (packed)
		return packed->symbol ? &module->packed->symbols.items[packed->symbol - 1] : NULL;

	const struct symbol *symbol = own_symbol(module, offset);
	if (symbol && module->packed) /* a function must stay one, whichever of the two names it */
		VECTOR_EACH(twin, &module->packed->symbols)
			if (twin->start == symbol->start && !strcmp(twin->name, symbol->name))
				return twin;
	if (module->kind == MODULE_FILE && !module->packed && module_is_read(module, false))
		module->symbols = object_symbols(module->object);
	return symbol;
}

const struct symbol *module_symbol(struct module *module, uint64_t offset)
{
	uint64_t address;

	if (!module->symbols)
		return symbol_seek(module, offset);
	return object_address(module->object, offset, &address)
		       ? symbols_find(module->symbols, address)
		       : NULL;
}

size_t module_source(struct module *module, uint64_t offset, const struct source_frame **ret)
{
	const struct packed_place *packed = place_packed(module, offset);
	uint64_t address;

	*ret = packed && packed->frame_count ? &module->packed->frames.items[packed->first_frame]
					     : NULL;
	if (packed)
		return packed->frame_count;
	return module_object(module) && module_address(module, offset, &address)
		       ? object_source(module->object, address, ret)
		       : 0;
}

const struct rule *module_rule(struct module *module, uint64_t offset, bool is_return)
{
	const struct rule *packed =
		module_packed(module) ? packed_module_rule(module->packed, offset * 2 + is_return)
				      : NULL;
	uint64_t address;

	if (packed)
		return packed;
	module->outran_pack = true;
	if (!module_object(module) || !object_address(module->object, offset - is_return, &address))
		return NULL;
	return cfi_rule(module->object, address + is_return, is_return);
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
