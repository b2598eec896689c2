/*
 * Why perf events cannot be used here, and the remedy that takes the least privilege.
 * `root` ("" for /) is put before /proc and /sys.
 */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/error.h"

/* A call of perf_event_open() that failed. */
struct refusal {
	const char *name;
	const struct perf_event_attr *attr;
	pid_t tid; /* -1 for everyone, and 0 for sonde itself */
	bool in_group;
	bool was_denied_kernel; /* so this was a second try, for user space alone */
	bool is_intercepted;	/* the call never reached the kernel's own code for it */
	int cause;		/* the errno, which becomes the error's cause */
};

struct error *perf_support_explain(const char *root, const struct refusal *refusal) MAKES_ERROR;

/* Why hardware events are not supported: one of them, or any at all. */
struct error *perf_support_explain_counters(const char *root) MAKES_ERROR;

/* Why only user space may be observed. */
struct error *perf_support_explain_kernel(const char *root) MAKES_ERROR;

/* Why a ring could not be mapped. */
struct error *perf_support_explain_ring(const char *root) MAKES_ERROR;

/* Why the kernel shows zeroes for its addresses. */
struct error *perf_support_explain_symbols(const char *root) MAKES_ERROR;

/* The type of "kprobe", "uprobe" or "intel_pt", or why there is no such PMU. */
struct error *perf_support_find_pmu(const char *root, const char *name, uint32_t *ret) MUST_CHECK;

/* What a user without privilege may observe at that kernel.perf_event_paranoid. */
const char *perf_support_paranoia_allows(int level);
