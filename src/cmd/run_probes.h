/* --probe: probes that are made for one run, and then opened like any other tracepoints. */
#pragma once

#include "abi/perf_event.h"
#include "probe/janitor.h"
#include "probe/probe.h"

/* All zeroes is none. */
struct run_probes {
	struct probe_group group;
	probe_sites sites;
	size_t made; /* events in the group */
};

/* Their perf events must have been closed. */
void run_probes_cleanup(struct run_probes *probes);

/* Adds an event for the hits of each name among the sites of `text`. */
struct error *run_probes_add(struct run_probes *probes, const char *text,
			     struct perf_events *events) MUST_CHECK;
/* Says what is doubtful about the sites. */
void run_probes_warn(const struct run_probes *probes);
/* That, and which arguments are left out, and why. */
void run_probes_tell(const struct run_probes *probes);

/* The steps of run_probes_add(), for a caller that writes its own definitions. This adds sites. */
struct error *run_probes_resolve(struct run_probes *probes, const char *text) MUST_CHECK;
/* A name for an event of the site's that the group does not have yet. The caller frees it. */
char *run_probes_name(struct run_probes *probes, const struct probe_site *site);
/* Adds the event `name`, which has been defined. It is shown by the site's name and the suffix. */
struct error *run_probes_event(const struct run_probes *probes, const struct probe_site *site,
			       const char *name, const char *suffix,
			       struct perf_events *events) MUST_CHECK;
