/*
 * For source*.c alone: one unit's line table, in DWARF 2 to 5.
 *
 * libdw sorts the rows of all sequences together, so that those of a function that the linker
 * dropped end up among those of real code. Here each sequence is kept whole.
 */
#pragma once

#include "binary/object.h"

struct line_sections {
	struct bytes line, line_str, str;
	uint64_t code_start; /* whatever starts below this was dropped */
};

struct lines;

/* A damaged table holds what came before the damage. `folder` is the compiler's, or NULL. */
struct lines *lines_read(const struct line_sections *sections, uint64_t offset, const char *folder);
void lines_free(struct lines *lines);

/* NULL if there is no such file. It lives as long as the table. */
const char *lines_file(struct lines *lines, uint64_t number);
/* Has no function, and no file either if the table lacks the address. */
struct source_frame lines_find(struct lines *lines, uint64_t address);
