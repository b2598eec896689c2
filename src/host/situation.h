/*
 * What decides whether the kernel lets this process observe: its privilege, the kernel's settings,
 * and what it runs in. Every explanation of a refusal starts from these facts.
 */
#pragma once

#include <linux/capability.h>

#include "base/error.h"

enum {
	SETTING_ABSENT = INT32_MIN
};

enum lockdown {
	LOCKDOWN_NONE,
	LOCKDOWN_INTEGRITY,
	LOCKDOWN_CONFIDENTIALITY,
};

struct situation {
	bool has_proc;	       /* without it, little below is known */
	uint64_t capabilities; /* the effective ones */
	uint64_t attainable;   /* the bounding set: those that root would have */
	bool in_user_namespace;
	bool is_filtered;      /* by seccomp */
	uint64_t locked_limit; /* ulimit -l, in bytes; UINT64_MAX for none */

	/* kernel.perf_event_paranoid and its like. Each may be SETTING_ABSENT. */
	int paranoid, mlock_kb, kptr_restrict, ptrace_scope;
	enum lockdown lockdown;
	bool has_btf;

	unsigned wsl;	       /* 1, 2, or 0 if this is not Windows */
	const char *container; /* "unknown" if it has no name that we know; NULL if none shows */
};

/* `root` ("" for /) is put before /proc, /sys and /run. */
struct situation situation_read(const char *root);

/* Whether a capability counts on the host. Those of a user namespace do not. */
bool situation_grants(const struct situation *situation, int capability);

/* Whether a container keeps it even from its root, so that sudo is no remedy. */
bool situation_withholds(const struct situation *situation, int capability);

/* Without CAP_, for those that bear on sonde; or NULL. */
const char *capability_name(int capability);

unsigned situation_wsl(const char *root);
/* Named as a container is. It is apart because /proc/cpuinfo is slow to read. */
const char *situation_hypervisor(const char *root);

/* Obstacles that stand before more than one ability. */
struct error *situation_wsl1_explain(const char *lacked) MAKES_ERROR;
struct error *situation_lockdown_explain(void) MAKES_ERROR;
struct error *situation_capability_explain(const struct situation *situation,
					   int capability) MAKES_ERROR;
/* `capability` names one for which a container's usual policy allows the call, or NULL. */
struct error *situation_filter_explain(const char *call, const char *capability) MAKES_ERROR;
/* For a denial that nothing else accounts for. */
struct error *situation_module_explain(void) MAKES_ERROR;
