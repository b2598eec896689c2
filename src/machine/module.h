/*
 * Something that is mapped: one build of a file, the kernel, or a JIT's code.
 *
 * Its contents are looked for when they are first needed, and are used only if they are what was
 * recorded. Otherwise it has no names, and a fault that says why. A packed recording answers
 * in their place for the addresses that it was packed with.
 */
#pragma once

#include "abi/virtual_frame.h"
#include "binary/cfi.h"
#include "binary/kallsyms.h"
#include "datafile/facts.h"
#include "machine/early_libc.h"
#include "machine/jit_names.h"

struct module_search {
	const char *symfs;	 /* or NULL */
	const char *kallsyms;	 /* or NULL */
	const char *vmlinux;	 /* or NULL */
	bool live;		 /* the processes are running, so their own files can be reached */
	bool without_jits;	 /* live, but nobody will ask for a JIT's names */
	struct early_libc *libc; /* live; or NULL */
};

/* What the JITs of all processes are called where they are not to be told apart. */
#define JIT_NAME "[JIT]"

enum module_kind {
	MODULE_FILE,
	MODULE_VDSO,
	MODULE_KERNEL,	/* an offset is an address, but not in a module or a BPF program */
	MODULE_JIT,	/* an offset in it is an address */
	MODULE_VIRTUAL, /* a file of virtual frames; an offset in it is a line */
	MODULE_OTHER,	/* has no names */
};

struct module {
	enum module_kind kind;
	const char *path; /* as perf's script shows it; interned */
	const char *name; /* as perf's report does; interned */
	struct build_id build_id;
	bool is_hashed;	     /* it has no build-id of its own, and that is a hash of its contents */
	struct error *fault; /* NULL until it has been looked for in vain */
	bool has_samples;    /* some frame lies in it */
	enum virtual_kind virtual_kind;

	/* The rest is for this folder alone. */
	struct modules *set;
	struct {
		uint32_t pid;
		uint64_t start, end, inode, generation;
	} origin; /* its first mapping */
	bool sought, pack_sought;
	const struct packed_module *packed; /* or NULL */
	bool outran_pack;		    /* it was asked something that the pack does not say */
	struct object *object;
	const struct symbols
		*symbols;  /* of the object, once it is known that no pack comes first */
	uint64_t modified; /* the file of a live one, when it was found */
	struct jit_names *jit_names;
	struct strings jit_strings;
	bool jit_is_dated;
	struct kallsyms *table;	   /* of the kernel or one of its modules; borrowed */
	struct symbol only_symbol; /* of a BPF program */
};

/* NULL for a module that is not an ELF file, or that has a fault. */
struct object *module_object(struct module *module);

/* Why names that were asked of it are missing, or NULL. */
const struct error *module_fault(const struct module *module);

/* Whether its own symbols have been read; and with `bare`, it has proved to have no lines. */
bool module_is_read(const struct module *module, bool bare);

/* The address that the module's symbols give to an offset in it. */
bool module_address(struct module *module, uint64_t offset, uint64_t *ret);
const struct symbol *module_symbol(struct module *module, uint64_t offset);
/* As object_source(). */
size_t module_source(struct module *module, uint64_t offset, const struct source_frame **ret);
/* As cfi_rule(), but NULL if the code is not at hand. */
const struct rule *module_rule(struct module *module, uint64_t offset, bool is_return);
/*
 * A JIT's names change, so they must be asked for in the order of time. Live, the time is
 * CLOCK_MONOTONIC's, or 0 for now, and a name is found a millisecond after it is written.
 */
const struct symbol *module_jit_symbol(struct module *module, uint64_t address, uint64_t time);

/* Whether it is a binary or the kernel's code, and has been found or is in the pack. */
bool module_can_answer(struct module *module);
/* What tells it from the recording's other modules, whoever reads that. The caller frees it. */
char *module_pack_key(const struct module *module);
/* For a JIT whose names the recording lacks: adds those of its file, as a recording's logs. */
void module_jit_store(struct module *module, struct buffer *logs);

/*
 * Looks for it now, while its process may still be there, and takes its build-id if it had none.
 * Whatever then becomes of the file, it keeps its names.
 */
void module_pin(struct module *module);
/* If a pinned file has no build-id, gives it a hash. That takes too long to do as it is mapped. */
void module_identify(struct module *module);
/* Copies it into perf's build-id cache. */
struct error *module_cache(struct module *module) MUST_CHECK;
