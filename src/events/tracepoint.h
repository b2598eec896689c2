/*
 * The formats of tracepoints, as a recording keeps them, and their payloads as text.
 *
 * Formats and payloads are untrusted, and what is added to a buffer is not yet escaped. An `id` is
 * an attr's config. A format is parsed when it is first used, so one thread uses a set of them.
 */
#pragma once

#include "abi/perf_event.h"
#include "events/manner.h"

/* Adds perf's "tracing data" for the tracepoints among the events, if there are any. */
struct error *tracing_data_write(const char *root, const struct perf_events *events,
				 struct buffer *out) MUST_CHECK;

struct tracepoints;

/* It copies what it needs. */
struct error *tracepoints_read(struct bytes tracing_data, struct tracepoints **ret) MUST_CHECK;
void tracepoints_free(struct tracepoints *tracepoints);
DEFINE_CLEANUP(tracepoints, struct tracepoints, tracepoints_free)

/* The kernel function at an address, and where it starts; or NULL. */
typedef const char *kernel_namer(void *context, uint64_t address, uint64_t *ret_start);

/* Without this, fields such as kmem:kmalloc's call_site are printed as addresses. */
void tracepoints_name_with(struct tracepoints *tracepoints, kernel_namer *namer, void *context);

/* What that namer says. */
const char *tracepoints_function(const struct tracepoints *tracepoints, uint64_t address,
				 uint64_t *ret_start);
/* The kernel's constant string at an address, or NULL. */
const char *tracepoints_string(const struct tracepoints *tracepoints, uint64_t address);

/* It all lives as long as the tracepoints. */
struct tracepoint_layout {
	const char *name;
	const field_list *fields;     /* common_pid and its like too */
	const struct manner *manners; /* one for each */
};

/* Returns false if there is no such format. */
bool tracepoint_layout(struct tracepoints *tracepoints, uint64_t id, struct tracepoint_layout *ret);

/* "system:event", or NULL if there is no such format. */
const char *tracepoint_name(const struct tracepoints *tracepoints, uint64_t id);

struct tracepoint_field {
	const char *name; /* lives as long as the tracepoints */
	size_t size;	  /* as the format gives it */
	bool is_text;
};

/* Returns false past the last. It leaves out common_pid and its like. */
bool tracepoint_field(struct tracepoints *tracepoints, uint64_t id, size_t index,
		      struct tracepoint_field *ret);
/*
 * By the kernel's format string, or as name=value where that cannot be followed. A payload that
 * does not fit its format is said to be damaged.
 */
void tracepoint_print(struct tracepoints *tracepoints, uint64_t id, struct bytes raw,
		      struct buffer *out);
/* One field's value, as that text has it. Returns false if the tracepoint has no such field. */
bool tracepoint_field_print(struct tracepoints *tracepoints, uint64_t id, struct bytes raw,
			    const char *name, struct buffer *out);
