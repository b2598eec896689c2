/* For this folder alone: symbols from ELF files. Their names stay the files' own. */
#pragma once

#include "binary/elf_file.h"
#include "binary/symbols_build.h"

struct symbol_table {
	Elf_Data *entries;
	struct bytes names; /* they end with a NUL */
};

/* Empty if `section` is NULL or damaged. */
struct symbol_table symbol_table_read(const struct elf_file *file, const struct section *section);
/* Returns its name, or NULL past the last. */
const char *symbol_table_get(const struct symbol_table *table, size_t number, GElf_Sym *ret);

/* From a section with addends or without. Returns false past the last. */
bool relocation_get(Elf_Data *data, int number, GElf_Rela *ret);

struct function_bounds {
	uint64_t start, end; /* 0 before the first function, and UINT64_MAX for the last */
};

/* From where one function starts to where the next does, even if neither has a name. */
struct function_bounds elf_function_bounds(const struct elf_file *file, uint64_t address);

/* Whether it has a symtab, and the local functions have not been stripped from that. */
bool elf_symbols_are_whole(const struct elf_file *file);

/* All the names of `file`. `extra` is NULL, or another file that has a symtab for it. */
struct symbols *elf_symbols_read(const struct elf_file *file, const struct elf_file *extra);

/* Adds "name@plt" for each stub. `resolvers` are the file's IFUNC symbols. */
void plt_symbols_add(struct symbols *symbols, const struct elf_file *file,
		     const struct symbols *resolvers);
