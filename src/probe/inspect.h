/* What can be probed in a file: its functions, its lines, and the variables at a site. */
#pragma once

#include "probe/probe.h"

/* A part of one source file. */
struct probe_listing {
	char *function;	      /* NULL if a file was asked for */
	char *path;	      /* where the compiler had the source; it may not be there now */
	unsigned base;	      /* the function's own line, which FUNCTION:0 means; or 0 */
	unsigned first, last; /* in the file; `last` is UINT_MAX for its end */
	id_list lines;	      /* those of them that can be probed, rising */
};

typedef VECTOR(struct probe_listing) probe_listings;

/* For -L. Adds one for each function or file that `range` names, and at least one. */
struct error *probe_lines(const char *range, const struct probe_search *search,
			  probe_listings *listings) MUST_CHECK;
void probe_listings_cleanup(probe_listings *listings);

struct probe_variable {
	char *type, *name;   /* "char*" and "who" */
	struct error *fault; /* why it cannot be read here, or NULL */
};

/* The variables at one site, which perf heads "@<FUNCTION+OFFSET>". */
struct probe_scope {
	char *function; /* that holds the site, whatever is inlined there */
	uint64_t offset;
	VECTOR(struct probe_variable) variables;
};

typedef VECTOR(struct probe_scope) probe_scopes;

/* For -V. Adds at least one. `with_globals` is --externs. */
struct error *probe_variables(const char *text, const struct probe_search *search,
			      bool with_globals, probe_scopes *scopes) MUST_CHECK;
void probe_scopes_cleanup(probe_scopes *scopes);

typedef VECTOR(char *) probe_names;

/* For -F: the names of the functions that have symbols, sorted, each once. */
struct error *probe_functions(const struct probe_search *search, bool demangles,
			      probe_names *names) MUST_CHECK;
void probe_names_cleanup(probe_names *names);
