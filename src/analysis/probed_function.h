/* One site of a trace's --probe: the payloads of its events, as typed values. */
#pragma once

#include "analysis/payload_filter.h"
#include "probe/exits.h"
#include "syscalls/value.h"

struct probed_value {
	const struct probe_argument *argument;
	const struct payload_field *field;
	const struct payload_field *address; /* where a string was sought; or NULL */
};

/* The caller sets the first three, and the rest to zero. */
struct probed_function {
	const struct probe_site *site; /* borrowed */
	bool pairs;		       /* its returns are watched as well */
	struct probe_exits exits;      /* its own */

	const char *name; /* the site's function, or `own_name` */
	char *own_name;
	const char *event;	       /* the name of its entry's */
	struct payload_filter *filter; /* on its entries; or NULL */
	VECTOR(struct probed_value) parameters;
	struct probed_value result; /* without a field if there is none to read */
	const struct payload_field *entry_sp, *exit_sp, *caller;
};

void probed_function_cleanup(struct probed_function *function);

/* Finds its fields. `exit` is NULL unless it pairs. All three must outlive it. */
struct error *probed_function_bind(struct probed_function *function,
				   struct tracepoints *tracepoints, const struct perf_event *entry,
				   const struct perf_event *exit) MUST_CHECK;

/* 0 if the field is not in the payload. */
uint64_t probed_word(const struct payload_field *field, struct bytes raw);

/* A string that could not be read is put as its address. */
void probed_parameters_decode(const struct probed_function *function, struct bytes raw,
			      size_t string_limit, struct value_sink *sink);
/* Puts one value without a name. The result must have a field. */
void probed_result_decode(const struct probed_function *function, struct bytes raw,
			  size_t string_limit, struct value_sink *sink);
