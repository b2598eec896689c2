/*
 * A group of dynamic events that does not outlive this process, however that ends.
 *
 * A janitor, in a session of its own, waits for the process to go and then removes the group. If
 * the janitor is killed too, whoever next opens a group removes those that have lost their owners.
 * An owner is known by a lock that it holds in tracefs, and not by its pid, which may have been
 * used again or be of another namespace.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* All zeroes is one that is not open. */
struct probe_group {
	char name[48]; /* for the definitions of its events */
	pid_t janitor;
	int leash; /* the janitor waits for this to close */
	int lock;
};

/* It forks, so it is best called before there are threads. */
struct error *probe_group_open(struct probe_group *group) MUST_CHECK;
/* Removes its events, which must have been closed. What is still in use is left to the janitor. */
struct error *probe_group_close(struct probe_group *group) MUST_CHECK;
