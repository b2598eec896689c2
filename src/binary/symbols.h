/* Names for ranges of addresses. */
#pragma once

#include "base/error.h"

struct symbol {
	uint64_t start, size;
	const char *name; /* as the linker has it */
};

/* Owns its symbols, which never move. */
struct symbols;

/*
 * The symbol that covers the address, never merely the nearest; or NULL. Of nested symbols it is
 * the innermost, and of aliases the one that perf shows.
 */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
/* Finds any alias, by a search of them all. */
const struct symbol *symbols_named(const struct symbols *symbols, const char *name);
void symbols_free(struct symbols *symbols);
DEFINE_CLEANUP(symbols, struct symbols, symbols_free)

/* C++ without its parameters, as perf has it, or Rust without its hash; NULL for any other name. */
char *symbol_demangle(const char *name);
/* The same, but C++ keeps its parameters: "app::twice(long)". */
char *symbol_signature(const char *name);
/* A thread that blocks signals calls this first, so that the time a name takes can be limited. */
void symbol_demangle_here(void);
