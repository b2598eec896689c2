/*
 * perf's "tracing data": copies of the files of tracefs that a reader needs.
 *
 * In its layout, each file follows its size:
 *
 *	magic, version, byte order, size of a long, page size
 *	"header_page" and its file, "header_event" and its file
 *	a count, and the formats of ftrace's own events
 *	a count of systems, and for each its name, a count and its formats
 *	kallsyms, printk_formats and, from version 0.6, saved_cmdlines
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#define TRACING_MAGIC "\027\010Dtracing"

static const char *const tracing_headers[] = { "header_page", "header_event" };

struct stored_format {
	const char *system;
	struct bytes text;
};

/* It points into the bytes that it was read from. */
struct tracing_data {
	unsigned long_size;
	VECTOR(struct stored_format) formats;
	struct bytes strings; /* the kernel's constant strings, by address */
};

/* If it is damaged, `data` has the formats that came before. */
struct error *tracing_data_read(struct bytes bytes, struct tracing_data *data) MUST_CHECK;

static inline void tracing_data_cleanup(struct tracing_data *data)
{
	free(data->formats.items);
}
