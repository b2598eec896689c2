#include "machine/machine.h"

#include "machine/modules.h"

struct machine {
	struct strings strings;
	struct modules modules;
	struct map comms;   /* by tid */
	struct map spaces;  /* by pid */
	struct map cgroups; /* by id */
	struct space *kernel;
};

static void name_set(struct machine *machine, struct map *names, uint64_t id, const char *name)
{
	map_put(names, id, (char *)strings_intern(&machine->strings, name, strlen(name)));
}

struct machine *machine_new(const struct module_search *search, const struct facts *facts)
{
	struct machine *machine = NEW(struct machine);

	machine->modules = (struct modules){ search, facts, &machine->strings };
	name_set(machine, &machine->comms, 0, "swapper");
	return machine;
}

void machine_free(struct machine *machine)
{
	MAP_EACH(entry, &machine->spaces)
		space_release(entry->value);
	space_release(machine->kernel);
	map_cleanup(&machine->spaces);
	map_cleanup(&machine->comms);
	map_cleanup(&machine->cgroups);
	modules_cleanup(&machine->modules);
	strings_cleanup(&machine->strings);
	free(machine);
}

static void mapping_apply(struct machine *machine, const struct perf_record *record)
{
	unsigned mode = perf_record_mode(record);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;

	struct module *module = modules_for_mapping(&machine->modules, record);
	uint64_t start = record->mapping.start, end = start + record->mapping.size;
	bool by_address = module == machine->modules.kernel || module->kind == MODULE_JIT;
	struct mapping mapping = { start, end < start ? UINT64_MAX : end,
				   by_address ? start : record->mapping.offset, .module = module };

	if (module->kind == MODULE_VDSO || (module->kind == MODULE_KERNEL && !by_address))
		mapping.offset = 0;
	if (module == machine->modules.kernel && !record->mapping.size) /* addresses were hidden */
		mapping.end = UINT64_MAX;
	if (module->kind == MODULE_KERNEL) {
		space_map(&machine->kernel, mapping);
		return;
	}
	struct space *space = map_get(&machine->spaces, record->pid);
	space_map(&space, mapping);
	map_put(&machine->spaces, record->pid, space);
}

static void fork_apply(struct machine *machine, const struct perf_record *record)
{
	char *comm = map_get(&machine->comms, record->parent.tid);

	if (comm && *comm != ':')
		map_put(&machine->comms, record->tid, comm);
	else
		map_remove(&machine->comms, record->tid);
	if (record->pid == record->parent.pid || record->pid != record->tid)
		return;

	space_release(map_remove(&machine->spaces, record->pid));
	struct space *space = map_get(&machine->spaces, record->parent.pid);
	/* That flag marks a process that was already running, whose own mappings follow. */
	if (space && !(record->header->misc & PERF_RECORD_MISC_FORK_EXEC))
		map_put(&machine->spaces, record->pid, space_share(space));
}

static void ksymbol_apply(struct machine *machine, const struct perf_record *record)
{
	uint64_t start = record->ksymbol.start;

	if (!(record->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		space_map(&machine->kernel, (struct mapping){ start, start + record->ksymbol.size,
							      .module = modules_for_ksymbol(
								      &machine->modules, record) });
}

void machine_apply(struct machine *machine, const struct perf_record *record)
{
	modules_apply(&machine->modules, record);
	switch (record->header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		mapping_apply(machine, record);
		break;
	case PERF_RECORD_COMM:
		name_set(machine, &machine->comms, record->tid, record->comm);
		if (record->header->misc & PERF_RECORD_MISC_COMM_EXEC)
			space_release(map_remove(&machine->spaces, record->pid));
		break;
	case PERF_RECORD_FORK:
		fork_apply(machine, record);
		break;
	case PERF_RECORD_KSYMBOL:
		ksymbol_apply(machine, record);
		break;
	case PERF_RECORD_CGROUP:
		name_set(machine, &machine->cgroups, record->cgroup.id, record->cgroup.path);
		break;
	default: /* a thread is still sampled after its EXIT, so that changes nothing */
		break;
	}
}

const char *machine_comm(struct machine *machine, uint32_t tid)
{
	if (!map_get(&machine->comms, tid)) {
		AUTO_FREE char *name = string_format(":%d", (int)tid);
		name_set(machine, &machine->comms, tid, name);
	}
	return map_get(&machine->comms, tid);
}

const char *machine_cgroup(const struct machine *machine, uint64_t id)
{
	return map_get(&machine->cgroups, id);
}

const struct mapping *machine_mapping(struct machine *machine, uint32_t pid, bool in_kernel,
				      uint64_t address)
{
	return space_find(in_kernel ? machine->kernel : map_get(&machine->spaces, pid), address);
}

const char *machine_kernel_function(struct machine *machine, uint64_t address, uint64_t *ret_start)
{
	const struct mapping *mapping = space_find(machine->kernel, address);
	uint64_t offset = mapping ? address - mapping->start + mapping->offset : 0;
	const struct symbol *symbol = mapping ? module_symbol(mapping->module, offset) : NULL;
	uint64_t own_address;

	if (!symbol || !module_address(mapping->module, offset, &own_address))
		return NULL;
	*ret_start = address - (own_address - symbol->start);
	return symbol->name;
}

struct module *machine_foresee(struct machine *machine, const struct perf_record *record)
{
	return modules_for_mapping(&machine->modules, record);
}

struct module *machine_module(const struct machine *machine, size_t index)
{
	return index < machine->modules.all.count ? machine->modules.all.items[index] : NULL;
}
