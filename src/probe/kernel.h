/*
 * Probes in the running kernel and its modules, from kallsyms and BTF, with no debug package.
 * None of this needs the kernel to have kprobes: dynamic_events_check() says whether it has.
 */
#pragma once

#include "probe/inspect.h"
#include "probe/spec.h"

/*
 * Adds at least one site, for probe_sites_name() to name; or says why there is none, and what is
 * near. Of the search, it heeds `module` and `wants_calls`.
 */
struct error *kernel_resolve(const struct probe_spec *spec, const struct probe_search *search,
			     probe_sites *sites) MUST_CHECK;

/* As probe_variables(): the parameters. */
struct error *kernel_variables(const struct probe_spec *spec, const struct probe_search *search,
			       probe_scopes *scopes) MUST_CHECK;

/* As probe_functions(): those that take a kprobe. `module` may be NULL for the kernel's own. */
struct error *kernel_functions(const char *module, probe_names *names) MUST_CHECK;
