/* perf's "tracing data": copies of the files of tracefs that a reader needs. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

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

struct error *tracing_data_read(struct bytes bytes, struct tracing_data *data) MUST_CHECK;

static inline void tracing_data_cleanup(struct tracing_data *data)
{
	free(data->formats.items);
}
