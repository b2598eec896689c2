/*
 * The recorded machine as it stood at each moment: its threads, their address spaces, and the
 * kernel's. Feed it every record, in time order. One thread uses a machine. A live one forgets
 * each task a second after its end, so that it does not grow for ever.
 */
#pragma once

#include "abi/perf_record.h"
#include "machine/space.h"
#include "machine/virtuals.h"

struct machine;

/* Both are borrowed. */
struct machine *machine_new(const struct module_search *search, const struct facts *facts);
void machine_free(struct machine *machine);
/* In place of that, just before the exit: it only stops the machine's thread. */
void machine_abandon(struct machine *machine);
DEFINE_CLEANUP(machine, struct machine, machine_free)

void machine_apply(struct machine *machine, const struct perf_record *record);

/* Says that samples will be named, so that reading symbols need not wait for the first. */
void machine_expect_names(struct machine *machine);

/*
 * Frees the modules that are not mapped and have had no samples since the last sweep, and the names
 * that nothing in the machine has any more. No module has samples after it.
 */
void machine_sweep(struct machine *machine);

/* It is never 0, and changes whenever a mapping may have. */
uint64_t machine_version(const struct machine *machine);

/* Interned, so equal names are equal pointers. A thread that was never named is ":TID". */
const char *machine_comm(struct machine *machine, uint32_t tid);
/* Interned too; NULL if the recording does not name it. */
const char *machine_cgroup(const struct machine *machine, uint64_t id);

/* Valid until the next record; NULL if nothing is mapped there. */
const struct mapping *machine_mapping(struct machine *machine, uint32_t pid, bool in_kernel,
				      uint64_t address);

/* NULL if no virtual frame has that address. */
const struct virtual_place *machine_virtual(const struct machine *machine, uint64_t address);

/* The global or static variable that holds the address, or NULL. */
const struct symbol *machine_variable(struct machine *machine, uint32_t pid, uint64_t address);

/* An address as a binary has it. */
struct linked_address {
	struct module *module; /* NULL if there is no such binary, or it cannot be read */
	uint64_t address;
};

/*
 * By the only binary whose variables may lie at the address, whether or not its data is known to
 * be mapped. For the kernel that takes a vmlinux, as kallsyms does not say where a variable ends.
 */
struct linked_address machine_link(struct machine *machine, uint32_t pid, bool in_kernel,
				   uint64_t address);

/* As the linker has it, with where it starts; or NULL. It serves as a callback. */
const char *machine_kernel_function(void *machine, uint64_t address, uint64_t *ret_start);

/* The module that a mapping's record will map. It may be asked before the record's turn. */
struct module *machine_foresee(struct machine *machine, const struct perf_record *record);

/* Every module that has been mapped, in that order; NULL past the last. */
struct module *machine_module(const struct machine *machine, size_t index);
