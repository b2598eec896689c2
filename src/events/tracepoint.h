/* The formats of tracepoints, as a recording keeps them, and their payloads as text. */
#pragma once

#include "abi/perf_event.h"
#include "base/buffer.h"

/* Adds perf's "tracing data" for the tracepoints among the events, if there are any. */
struct error *tracing_data_write(const char *root, const struct perf_events *events,
				 struct buffer *out) MUST_CHECK;

struct tracepoints;

struct error *tracepoints_read(struct bytes tracing_data, struct tracepoints **ret) MUST_CHECK;
void tracepoints_free(struct tracepoints *tracepoints);
DEFINE_CLEANUP(tracepoints, struct tracepoints, tracepoints_free)

/* By the kernel's format string. `id` is the attr's config. What is added is not yet escaped. */
void tracepoint_print(struct tracepoints *tracepoints, uint64_t id, struct bytes raw,
		      struct buffer *out);
/* One field's value. Returns false if the tracepoint has no such field. */
bool tracepoint_field_print(struct tracepoints *tracepoints, uint64_t id, struct bytes raw,
			    const char *field, struct buffer *out);
