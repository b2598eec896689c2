/*
 * An address space. Its mappings never overlap: a new one cuts away what it covers. After a fork
 * two spaces share the mappings that neither has changed. NULL is an empty space.
 */
#pragma once

#include "machine/module.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* of `start`, in the module */
	union {
		struct module *module;
		const struct symbol *symbol; /* in a space of a JIT's names */
	};
	bool is_data; /* it may not be executed */
	bool is_shared;
	uint32_t inode; /* enough of it to tell apart pieces of shared memory that have one name */
};

static inline bool mapping_has(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start < mapping->end - mapping->start;
}

struct space;

void space_map(struct space **place, struct mapping mapping);
struct space *space_share(struct space *space);
void space_release(struct space *space);

/* Calls `visit` for each mapping that the range touches, from the lowest up. */
void space_visit(const struct space *space, uint64_t start, uint64_t end,
		 void (*visit)(const struct mapping *mapping, void *context), void *context);

/* Valid until the space changes; NULL if nothing is mapped there. */
const struct mapping *space_find(const struct space *space, uint64_t address);
