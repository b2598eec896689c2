/* For this folder alone: finding the files that hold what was stripped from another. */
#pragma once

#include "binary/elf_file.h"

struct debug_search {
	char *root;	 /* "" for none */
	char *suggested; /* or NULL */
	bool offline;
};

/*
 * Each leaves *ret alone if there is no such file. It fails only if it finds none, and has seen a
 * reason that the user should hear of, such as a file of another build.
 */

/* One of this very build, with contents in the section `needed`, which is named without its dot. */
struct error *debug_file_find(const struct debug_search *search, const struct elf_file *file,
			      const char *needed, struct elf_file **ret) MUST_CHECK;

/* The one into which dwz has moved the DWARF that `file` shares with others. */
struct error *debug_file_find_shared(const struct debug_search *search, const struct elf_file *file,
				     struct elf_file **ret) MUST_CHECK;

/* Whether it has ".NAME", or the ".zNAME" of older toolchains. */
bool debug_file_has(const struct elf_file *file, const char *name);
