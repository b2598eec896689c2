/* Where a view's text goes: a buffer in front of a file, written in whole lines. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct output {
	struct buffer buffer;
	int fd;
	const char *name; /* NULL until it is open */
	bool owns_fd;
	bool colour;
	FILE *pager; /* or NULL */
};

/* Whether it takes escape sequences, and whether those may be of colours. */
bool terminal_is_screen(int fd);
bool terminal_takes_colour(int fd);

/* Without a path, standard error; and for "-", standard output. */
struct error *output_open(struct output *output, const char *path) MUST_CHECK;
/* Standard output, through $PAGER or less if that is a terminal. Closing waits for the pager. */
void output_open_paged(struct output *output);
struct error *output_flush(struct output *output) MUST_CHECK;
/* Some filesystems only report a failed write here. */
struct error *output_close(struct output *output) MUST_CHECK;
void output_cleanup(struct output *output);

/* To be called between lines. */
static inline MUST_CHECK struct error *output_relieve(struct output *output)
{
	return output->buffer.size >= 128 << 10 ? output_flush(output) : NULL;
}
