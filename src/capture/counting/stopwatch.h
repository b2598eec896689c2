/* The time that a run takes, and the CPU time that its target uses. */
#pragma once

#include "abi/counts.h"
#include "capture/child.h"
#include "capture/target.h"

struct stopwatch {
	const struct target *target;
	const struct child *child;
	struct count_times base;
	struct count_times reaped; /* by sonde, before this command */
};

struct stopwatch stopwatch_start(const struct target *target, const struct child *child);

/*
 * The CPU time is that of the attached tasks, or else the command's. It is good to a clock tick
 * until the command is reaped, and it takes reading /proc, so it is optional until then.
 */
void stopwatch_read(const struct stopwatch *stopwatch, bool usage, struct count_times *times);
