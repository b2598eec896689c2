/* SDT markers: the places that a program's authors left for probes, in notes that strip keeps. */
#pragma once

#include "probe/inspect.h"
#include "probe/spec.h"

/*
 * Adds a site for each place of each marker that the spec matches, for probe_sites_name() to
 * finish naming. A marker's operands are the variables arg1, arg2 and so on, and without requests
 * it takes them all. The file is the spec's, or else the search's.
 */
struct error *sdt_resolve(const struct probe_spec *spec, const struct probe_search *search,
			  probe_sites *sites) MUST_CHECK;

/* Adds "%PROVIDER:NAME" for each marker, sorted, each once. */
struct error *sdt_names(const char *binary, probe_names *names) MUST_CHECK;
