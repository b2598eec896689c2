/* Every module of a recording, each made once, and what finding their contents takes. */
#pragma once

#include "abi/perf_record.h"
#include "base/intern.h"
#include "machine/foresight.h"
#include "machine/jit_watch.h"
#include "machine/listed.h"
#include "machine/module.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct modules {
	const struct module_search *search;
	const struct facts *facts;
	struct strings *strings;
	VECTOR(struct module *) all;
	struct map by_identity;
	struct listed listed;
	struct foresight *foresight; /* NULL until symbols are wanted */
	struct map jit_dumps;	     /* by pid: the path of its jitdump */
	bool monotonic;		     /* the samples' clock is a jitdump's */
	struct jit_watch *jits;	     /* if they are named live */

	/* The kernel's modules take their names from its table. */
	struct module *kernel;
	const char *anchor; /* a symbol, and where it was when recorded */
	uint64_t anchor_address;
	struct kallsyms *kallsyms;
	struct kallsyms *running_kallsyms; /* read only for a module that the other lacks */
	uint64_t slide;			   /* from a recorded address to the table's */
};

static inline void address_keep(struct map *kept, const void *address)
{
	if (address)
		map_put(kept, (uintptr_t)address, (void *)address);
}

bool mapping_is_jit(const struct mapping_record *mapping);
bool module_is_narrow_vdso(const struct module *module);

/* Must see every record, to follow running JITs. */
void modules_apply(struct modules *modules, const struct perf_record *record);
struct module *modules_for_mapping(struct modules *modules, const struct perf_record *record);
struct module *modules_for_ksymbol(struct modules *modules, const struct perf_record *record);
/*
 * Adds to a recording's content_hashes: the hash, and "INODE GENERATION PATH" with its NUL. As a
 * build-id it would make perf refuse the file.
 */
void module_hash_store(const struct module *module, struct buffer *hashes);
/*
 * `kept` is a set of addresses. Frees the modules that are not in it and have no samples, and adds
 * to it the strings that the others use.
 */
void modules_sweep(struct modules *modules, struct map *kept);
void modules_cleanup(struct modules *modules);
