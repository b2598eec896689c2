/*
 * What of a target has slipped from under its perf events, which the kernel never tells.
 *
 * An event of a whole CPU ends for good when that CPU goes offline, though a thread's does not.
 * A CPU that was offline at the start has no events or rings at all. And a thread that starts
 * during an attach has none, unless the thread that started it had been reached.
 */
#pragma once

#include "capture/target.h"

/* All zeroes covers everything. */
struct coverage {
	const struct target *target;
	VECTOR(uint64_t)
	stints;		    /* by CPU: what tells its present time online from any other, or 0 */
	id_list latecomers; /* threads that came during the attach, and may have no events */
};

/* For events that are opened CPU by CPU, and before they are. The target is borrowed. */
void coverage_watch_cpus(struct coverage *coverage, const struct target *target);
void coverage_cleanup(struct coverage *coverage);

/* The thread has turned out to have inherited its events. */
void coverage_acquit(struct coverage *coverage, uint32_t tid);

/* Adds the CPUs that are left out by now: those that went offline, and those that are new. */
void coverage_find_gaps(const struct coverage *coverage, id_list *departed, id_list *arrived);
