/* The text of a probe, in perf's syntax, taken apart. Nothing here looks at a program. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#define LONGEST_FIELD_NAME 32 /* that the kernel takes */

enum probe_step_kind {
	PROBE_STEP_DOT,	  /* .member */
	PROBE_STEP_ARROW, /* ->member */
	PROBE_STEP_INDEX, /* [index] */
};

struct probe_step {
	enum probe_step_kind kind;
	char *member; /* NULL for an index */
	int64_t index;
};

enum probe_request_kind {
	PROBE_REQUEST_VARIABLE, /* `root` is its name */
	PROBE_REQUEST_RAW, /* `root` is in the language of tracefs: "%di", "+8(%sp)", "$arg1" */
	PROBE_REQUEST_RETVAL,
	PROBE_REQUEST_PARAMS,
	PROBE_REQUEST_VARS,
};

/* An argument as it was asked for: [FIELD=]ROOT[STEP...][:TYPE][@user] */
struct probe_request {
	enum probe_request_kind kind;
	char *text;  /* the root and the steps: "r->id" */
	char *field; /* or NULL */
	char *root;
	VECTOR(struct probe_step) steps; /* only after a variable or $retval */
	char *type; /* one that tracefs knows, or a bare "u", "s" or "x"; or NULL */
	bool in_user;
};

struct probe_spec {
	char *group, *name; /* each NULL unless it was given */
	/*
	 * A name, a glob or "0xADDRESS"; in C++, perhaps with a signature. NULL in FILE:LINE. Of an
	 * SDT marker, the marker's name.
	 */
	char *function;
	char *file;	/* or NULL */
	char *provider; /* of an SDT marker, without "sdt_"; or NULL for any */
	uint64_t offset;
	unsigned line; /* from the function's own line, if there is a function */
	bool has_line, is_return, is_sdt;
	VECTOR(struct probe_request) requests;
};

/* A syntax error says where it is. Clean up the spec even then. */
struct error *probe_spec_parse(const char *text, struct probe_spec *ret) MUST_CHECK;
void probe_spec_cleanup(struct probe_spec *spec);

/*
 * For -L: FUNCTION[@FILE][:FIRST[+COUNT|-LAST]] or FILE[:FIRST[+COUNT|-LAST]]. The first line is
 * the spec's, and the last is UINT_MAX if there is none.
 */
struct error *probe_range_parse(const char *text, struct probe_spec *ret,
				unsigned *ret_last) MUST_CHECK;
