/* Intel PT as an event: its default terms, what this CPU can do, and what a decoder must know. */
#pragma once

#include "abi/intel_pt.h"
#include "host/pmu.h"

/* Where there is no such PMU, this lets the event be written and checked. It cannot be opened. */
extern const struct pmu intel_pt_stand_in;

/* The config before any term: time stamps and sync points, as near to perf's as the CPU has. */
uint64_t intel_pt_default_config(const struct pmu *pmu);

/* The kernel would only say EINVAL. */
struct error *intel_pt_check(const struct pmu *pmu, uint64_t config) MUST_CHECK;

/* How many address filters the CPU takes; SIZE_MAX without the PMU. `root` is "" for /. */
size_t intel_pt_ranges(const char *root);

/* Whether the CPU has the term `event`. */
bool intel_pt_traces_events(const char *root);

/* An AUXTRACE_INFO with all that /sys knows. */
struct intel_pt_info intel_pt_describe(const char *root);
