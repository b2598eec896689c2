/*
 * Places in code. Each is made once, so equal places are equal pointers, and is named only when a
 * name is asked for. Names are demangled and interned, but not escaped.
 */
#pragma once

#include "machine/module.h"

/* One for each symbol of each module; but one for all that a JIT has made of a function. */
struct function {
	const char *name; /* NULL until function_name() is called */
	const struct symbol *symbol;
	struct module *module;
};

struct place {
	struct module *module; /* NULL if nothing was mapped there */
	uint64_t offset;       /* in the module, or else the address */
	bool in_kernel;
	bool is_return;	 /* a return address, which is named by the call before it */
	uint8_t steps;	 /* how stacks were unwound from here: 1 as interrupted, 2 as a return */
	uint32_t number; /* given by places_intern(), from 0 up with no gaps */
	/* The name that generated code had at the time, or a virtual frame's. */
	const struct symbol *jit_symbol;
};

static inline bool place_is_virtual(const struct place *place, enum virtual_kind kind)
{
	return place->module && place->module->kind == MODULE_VIRTUAL &&
	       place->module->virtual_kind == kind;
}

/* Or in the kernel: in code that a file may hold. */
static inline bool place_is_in_binary(const struct place *place)
{
	enum module_kind kind = place->module ? place->module->kind : MODULE_OTHER;

	return kind == MODULE_FILE || kind == MODULE_VDSO || kind == MODULE_KERNEL;
}

struct inlined {
	const char *name; /* or NULL */
	const char *file; /* or NULL */
	unsigned line;
};

struct places;

struct places *places_new(void);
void places_free(struct places *places);
DEFINE_CLEANUP(places, struct places, places_free)

/* Which places may be taken for one. A large program has ten times more than it has functions. */
struct coarseness {
	bool functions;	    /* those of one function */
	bool keeps_inlines; /* unless something may be inlined there */
	bool unnamed; /* those in no mapping; and with `functions`, a module's without a name */
};

void places_coarsen(struct places *places, struct coarseness coarseness);

const struct place *places_intern(struct places *places, const struct place *place);
/* Hastens the interning of an address that may soon turn out to be in no mapping. */
void places_expect_stray(const struct places *places, uint64_t address);
/* By its number; NULL past the last. */
const struct place *places_at(const struct places *places, uint32_t number);

/* NULL if no symbol covers the place. */
struct function *place_function(struct places *places, const struct place *place);
const char *function_name(struct places *places, struct function *function);
/* How far into its function the place is. */
uint64_t place_displacement(const struct place *place);

/* As object_source(), but kept: the array lives as long as the places. */
size_t place_source(struct places *places, const struct place *place, const struct inlined **ret);
