/* For this folder alone: how symbols are made. Add them in any order, then index them once. */
#pragma once

#include "binary/symbols.h"

/* What gives an alias its claim to an address, weakest first. */
enum symbol_rank {
	RANK_LABEL, /* its size is only a limit: it ends at the next symbol, and yields to all */
	RANK_WEAK,
	RANK_LOCAL,
	RANK_GLOBAL,
};

struct symbols *symbols_new(void);
/* Before any is added: room for so many, which saves growing. */
void symbols_reserve(struct symbols *symbols, size_t count);
/* The name is borrowed. */
void symbols_add(struct symbols *symbols, struct symbol symbol, enum symbol_rank rank);
/* Takes over memory that holds names, and returns it. */
char *symbols_keep(struct symbols *symbols, char *names);
void symbols_index(struct symbols *symbols);
