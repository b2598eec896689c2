/*
 * What sonde can do on this machine, found by doing it.
 *
 * Each trial runs in a process of its own, and observes only that or its child. So it leaves
 * nothing behind, and sonde survives a seccomp policy that kills.
 */
#pragma once

#include "base/error.h"

struct ability {
	const char *name;
	const char *purpose; /* what can be done with it */
	const char *call;    /* the system call that a policy is most likely to forbid, or NULL */
	struct error *(*trial)(void);
};

/* The last row has no name. */
extern const struct ability abilities[];

/* Returns why it does not work, with the remedy as the hint. The caller has no other threads. */
struct error *ability_try(const struct ability *ability) MUST_CHECK;
