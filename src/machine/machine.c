#include "machine/machine.h"

#include <sys/mman.h>

#include "machine/modules.h"

/* A thread is still sampled for a moment after its EXIT. */
#define AFTERLIFE (1000 * MILLISECOND)

struct thread {
	const char *comm;     /* or NULL */
	const char *stand_in; /* ":TID", once it has been asked for without a comm */
	bool runs;	      /* it has been seen to start, and not to end */
	uint64_t ended_at;
};

struct process {
	struct space *space;
	size_t running;	   /* threads */
	uint64_t ended_at; /* the latest of them */
};

struct ending {
	uint32_t pid, tid;
	uint64_t time;
};

struct machine {
	struct strings strings;
	struct modules modules;
	struct map threads;   /* by tid */
	struct map processes; /* by pid */
	VECTOR(struct ending) endings;
	size_t endings_done;
	struct map cgroups; /* by id */
	struct space *kernel;
	struct virtuals virtuals;
	uint64_t changes;
};

static const char *intern(struct machine *machine, const char *name)
{
	return strings_intern(&machine->strings, name, strlen(name));
}

static struct thread *thread_of(struct machine *machine, uint32_t tid)
{
	struct thread *thread = map_get(&machine->threads, tid);

	if (!thread)
		map_put(&machine->threads, tid, thread = NEW(struct thread));
	return thread;
}

static struct process *process_of(struct machine *machine, uint32_t pid)
{
	struct process *process = map_get(&machine->processes, pid);

	if (!process)
		map_put(&machine->processes, pid, process = NEW(struct process));
	return process;
}

static void process_free(struct process *process)
{
	space_release(process->space);
	free(process);
}

struct machine *machine_new(const struct module_search *search, const struct facts *facts)
{
	struct machine *machine = NEW(struct machine);

	machine->modules = (struct modules){ search, facts, &machine->strings };
	thread_of(machine, 0)->comm = intern(machine, "swapper");
	return machine;
}

void machine_free(struct machine *machine)
{
	MAP_EACH(entry, &machine->processes)
		process_free(entry->value);
	free(machine->endings.items);
	space_release(machine->kernel);
	map_cleanup(&machine->processes);
	map_free_values(&machine->threads);
	map_cleanup(&machine->cgroups);
	virtuals_cleanup(&machine->virtuals);
	modules_cleanup(&machine->modules);
	strings_cleanup(&machine->strings);
	free(machine);
}

void machine_abandon(struct machine *machine)
{
	foresight_cleanup(&machine->modules.foresight);
}

static void mapping_apply(struct machine *machine, const struct perf_record *record)
{
	unsigned mode = perf_record_mode(record);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;

	struct module *module = modules_for_mapping(&machine->modules, record);
	uint64_t start = record->mapping.start, end = start + record->mapping.size;
	bool by_address = module == machine->modules.kernel || module->kind == MODULE_JIT;
	struct mapping mapping = { start,
				   end < start ? UINT64_MAX : end,
				   by_address ? start : record->mapping.offset,
				   .module = module,
				   record->header->misc & PERF_RECORD_MISC_MMAP_DATA,
				   record->mapping.flags & MAP_SHARED,
				   record->mapping.inode };

	if (module->kind == MODULE_VDSO || (module->kind == MODULE_KERNEL && !by_address))
		mapping.offset = 0;
	if (module == machine->modules.kernel && !record->mapping.size) /* addresses were hidden */
		mapping.end = UINT64_MAX;
	space_map(module->kind == MODULE_KERNEL ? &machine->kernel
						: &process_of(machine, record->pid)->space,
		  mapping);
}

/* A new process, or a new program in an old one: this thread is its only one. */
static void process_start(struct machine *machine, const struct perf_record *record,
			  struct space *space)
{
	struct process *process = process_of(machine, record->pid);
	struct thread *thread = thread_of(machine, record->tid);

	space_release(process->space);
	*process = (struct process){ space, 1 };
	*thread = (struct thread){ thread->comm, .runs = true };
}

static void fork_apply(struct machine *machine, const struct perf_record *record)
{
	const struct thread *parent = map_get(&machine->threads, record->parent.tid);
	const char *comm = parent ? parent->comm : NULL;
	struct thread *thread = thread_of(machine, record->tid);

	process_of(machine, record->pid)->running += !thread->runs;
	*thread = (struct thread){ comm, .runs = true };
	if (record->pid == record->parent.pid || record->pid != record->tid)
		return;

	const struct process *origin = map_get(&machine->processes, record->parent.pid);
	/* That flag marks a process that was already running, whose own mappings follow. */
	bool inherits = origin && !(record->header->misc & PERF_RECORD_MISC_FORK_EXEC);
	process_start(machine, record, inherits ? space_share(origin->space) : NULL);
}

/* Its id may have been given to another since. */
static void task_forget(struct machine *machine, const struct ending *ending)
{
	const struct thread *thread = map_get(&machine->threads, ending->tid);
	const struct process *process = map_get(&machine->processes, ending->pid);

	if (thread && thread->ended_at == ending->time)
		free(map_remove(&machine->threads, ending->tid));
	if (process && !process->running && ending->time == process->ended_at)
		process_free(map_remove(&machine->processes, ending->pid));
}

static void exit_apply(struct machine *machine, const struct perf_record *record)
{
	struct thread *thread = thread_of(machine, record->tid);
	struct process *process = process_of(machine, record->pid);
	typeof(machine->endings) *endings = &machine->endings;

	process->running -= thread->runs && process->running;
	thread->runs = false;
	thread->ended_at = process->ended_at = record->time;
	*VECTOR_ADD(endings) = (struct ending){ record->pid, record->tid, record->time };

	while (endings->items[machine->endings_done].time + AFTERLIFE < record->time)
		task_forget(machine, &endings->items[machine->endings_done++]);
	if (machine->endings_done > endings->count / 2) {
		endings->count -= machine->endings_done;
		memmove(endings->items, endings->items + machine->endings_done,
			endings->count * sizeof *endings->items);
		machine->endings_done = 0;
	}
}

static void ksymbol_apply(struct machine *machine, const struct perf_record *record)
{
	uint64_t start = record->ksymbol.start;

	if (address_is_virtual(start))
		virtuals_add(&machine->virtuals, start, &record->ksymbol.frame);
	else if (!(record->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		space_map(&machine->kernel, (struct mapping){ start, start + record->ksymbol.size,
							      .module = modules_for_ksymbol(
								      &machine->modules, record) });
}

void machine_apply(struct machine *machine, const struct perf_record *record)
{
	machine->changes +=
		!perf_record_is_switch(record) && record->header->type != PERF_TYPE_FINISHED_ROUND;
	modules_apply(&machine->modules, record);
	switch (record->header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		mapping_apply(machine, record);
		break;
	case PERF_RECORD_COMM:
		thread_of(machine, record->tid)->comm = intern(machine, record->comm);
		if (perf_record_is_exec(record))
			process_start(machine, record, NULL);
		break;
	case PERF_RECORD_EXIT:
		if (machine->modules.search->live)
			exit_apply(machine, record);
		break;
	case PERF_RECORD_FORK:
		fork_apply(machine, record);
		break;
	case PERF_RECORD_KSYMBOL:
		ksymbol_apply(machine, record);
		break;
	case PERF_RECORD_CGROUP:
		map_put(&machine->cgroups, record->cgroup.id,
			(char *)intern(machine, record->cgroup.path));
		break;
	default:
		break;
	}
}

void machine_expect_names(struct machine *machine)
{
	if (!machine->modules.foresight && !machine->modules.facts->pack)
		machine->modules.foresight = foresight_start(&machine->modules);
}

uint64_t machine_version(const struct machine *machine)
{
	return machine->changes + 1;
}

static void mapping_keep(const struct mapping *mapping, void *kept)
{
	address_keep(kept, mapping->module);
}

void machine_sweep(struct machine *machine)
{
	AUTO(map) struct map kept = { 0 };

	machine->changes++;
	space_visit(machine->kernel, 0, UINT64_MAX, mapping_keep, &kept);
	MAP_EACH(entry, &machine->processes)
		space_visit(((struct process *)entry->value)->space, 0, UINT64_MAX, mapping_keep,
			    &kept);
	MAP_EACH(entry, &machine->threads) {
		const struct thread *thread = entry->value;
		address_keep(&kept, thread->comm);
		address_keep(&kept, thread->stand_in);
	}
	MAP_EACH(entry, &machine->cgroups)
		address_keep(&kept, entry->value);
	modules_sweep(&machine->modules, &kept);
	strings_sweep(&machine->strings, &kept);
}

const char *machine_comm(struct machine *machine, uint32_t tid)
{
	struct thread *thread = thread_of(machine, tid);

	if (!thread->comm && !thread->stand_in) {
		AUTO_FREE char *name = string_format(":%d", (int)tid);
		thread->stand_in = intern(machine, name);
	}
	return thread->comm ?: thread->stand_in;
}

const char *machine_cgroup(const struct machine *machine, uint64_t id)
{
	return map_get(&machine->cgroups, id);
}

const struct mapping *machine_mapping(struct machine *machine, uint32_t pid, bool in_kernel,
				      uint64_t address)
{
	const struct process *process = in_kernel ? NULL : map_get(&machine->processes, pid);

	return space_find(in_kernel ? machine->kernel : process ? process->space : NULL, address);
}

const struct virtual_place *machine_virtual(const struct machine *machine, uint64_t address)
{
	return virtuals_find(&machine->virtuals, address);
}

static void highest_code_keep(const struct mapping *mapping, void *context)
{
	struct mapping *highest = context;

	if (!mapping->is_data && mapping->module->kind == MODULE_FILE &&
	    mapping->start >= highest->start)
		*highest = *mapping;
}

/* Data is seldom recorded, and .bss is no file's. But a binary's variables follow its code. */
static struct linked_address user_link(struct machine *machine, uint32_t pid, uint64_t address)
{
	const struct process *process = map_get(&machine->processes, pid);
	struct mapping code = { 0 };
	uint64_t start;

	if (process)
		space_visit(process->space, address - MIN(address, INT32_MAX), address,
			    highest_code_keep, &code);

	struct object *object = code.module ? module_object(code.module) : NULL;
	if (!object || !object_code_start(object, code.offset, code.end - code.start, &start))
		return (struct linked_address){ 0 };
	return (struct linked_address){ code.module, address - code.start + start };
}

struct linked_address machine_link(struct machine *machine, uint32_t pid, bool in_kernel,
				   uint64_t address)
{
	struct module *kernel = machine->modules.kernel;

	if (!in_kernel)
		return user_link(machine, pid, address);
	if (!kernel || !machine->modules.search->vmlinux || !module_object(kernel))
		return (struct linked_address){ 0 };
	return (struct linked_address){ kernel, address + machine->modules.slide };
}

const struct symbol *machine_variable(struct machine *machine, uint32_t pid, uint64_t address)
{
	struct linked_address linked = user_link(machine, pid, address);

	return linked.module ? symbols_find(object_symbols(linked.module->object), linked.address)
			     : NULL;
}

const char *machine_kernel_function(void *machine, uint64_t address, uint64_t *ret_start)
{
	const struct mapping *mapping = machine_mapping(machine, 0, true, address);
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
