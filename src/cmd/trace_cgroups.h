/* -G on a recording, where no kernel does the choosing. */
#pragma once

#include "cmd/trace.h"
#include "machine/machine.h"

/* Another source, less what happened outside the cgroups. All zeroes may be cleaned up. */
struct cgroup_sieve {
	struct source source; /* first, so that one is the other */
	struct source *inner;
	const struct machine *machine;
	const char *of_calls;		/* or NULL for any */
	VECTOR(const char *) of_events; /* the same, by index */
	struct map inside;		/* by tid: those whose last call was in it */
};

/* Sets *source to the sieve's, if the settings name any cgroup. All is borrowed. */
struct error *cgroup_sieve_insert(struct cgroup_sieve *sieve, const struct trace_settings *settings,
				  const struct perf_events *events, const struct machine *machine,
				  struct source **source) MUST_CHECK;
void cgroup_sieve_cleanup(struct cgroup_sieve *sieve);
