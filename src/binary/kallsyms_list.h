/*
 * The text of a list of the kernel's symbols, in chapters that can be read alone. The kernel lists
 * its own first, by address, so a glance at every few pages of a file is enough to divide it.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

/* The last has whatever follows the kernel's own lines. A list in no order is one chapter. */
struct kallsyms_chapter {
	uint64_t address; /* of its first line */
	size_t start;	  /* in the text */
};

struct kallsyms_list {
	VECTOR(struct kallsyms_chapter) chapters;
	uint64_t doubt_start; /* of what an unended last line may have named; or 0 */

	int fd;		     /* -1 if the text is in memory, as that of /proc has to be */
	struct buffer whole; /* in that case */
	size_t size;
};

/* The list is to be cleaned up, whether or not it opens. */
struct error *kallsyms_list_open(struct kallsyms_list *list, const char *path) MUST_CHECK;
void kallsyms_list_cleanup(struct kallsyms_list *list);

/* Fills an empty buffer with whole lines, and then a NUL that its size leaves out. */
struct error *kallsyms_list_read(struct kallsyms_list *list, size_t chapter,
				 struct buffer *out) MUST_CHECK;

/* Returns where the digits of a line's address end, or NULL if there is none. */
char *kallsyms_address_parse(char *text, uint64_t *ret);
