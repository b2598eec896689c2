/* The virtual frames that a recording has announced. All zeroes is an empty set. */
#pragma once

#include "abi/virtual_frame.h"
#include "base/intern.h"
#include "machine/module.h"

/* There is a module for each file, and a symbol for each name in it. */
struct virtual_place {
	struct module *module;
	const struct symbol *symbol;
	uint32_t line;
};

struct virtuals {
	struct strings strings;
	struct map places, modules, symbols;
};

void virtuals_add(struct virtuals *virtuals, uint64_t address, const struct virtual_frame *frame);
/* NULL if it was never announced. */
const struct virtual_place *virtuals_find(const struct virtuals *virtuals, uint64_t address);
void virtuals_cleanup(struct virtuals *virtuals);
