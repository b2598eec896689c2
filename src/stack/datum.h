/*
 * What lies at an address of data. A variable in .bss belongs to its binary, though the kernel maps
 * it as anonymous memory. Ask while the sample is the machine's latest record.
 */
#pragma once

#include "machine/machine.h"

struct datum {
	struct module *module;	     /* NULL if nothing is known to be mapped there */
	const struct symbol *symbol; /* or NULL */
	uint64_t offset;	     /* in the symbol; or else in the module; or else the address */
	uint64_t linked;	     /* if there is a symbol: the address as its module has it */
	bool in_kernel;
};

struct datum datum_find(struct machine *machine, const struct perf_record *sample,
			uint64_t address);
