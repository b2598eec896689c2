/* What stands between an event's slashes. */
#pragma once

#include "abi/perf_event.h"
#include "events/syntax.h"
#include "host/pmu.h"

/* Whether any event takes a term of this name. */
bool term_is_common(const char *name);

/* The terms may also be the formats of `pmu`, which is NULL for an event that has none. */
struct error *term_apply(const struct syntax *syntax, const struct term *term,
			 const struct pmu *pmu, struct perf_event *event) MUST_CHECK;

/* Applies the terms that an event in /sys stands for. `given` must have any that it leaves open. */
struct error *terms_apply_named(const struct pmu_event *named, const term_list *given,
				const struct pmu *pmu, struct perf_event *event) MUST_CHECK;
