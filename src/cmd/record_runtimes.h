/*
 * `record --runtimes`: has Node.js and the JVM name their code, and removes the files that they
 * leave for it. They are reached by the environment, so it matters not how deep in a command they
 * are.
 */
#pragma once

#include "cmd/record.h"
#include "machine/jit_watch.h"
#include "machine/machine.h"

/* All zeroes is one that does nothing. */
struct runtimes {
	const struct record_settings *settings;
	VECTOR(char *) command; /* to run in place of the settings'; or empty */
	struct strings assignments;
	time_t started;
	struct map processes; /* by pid */

	/* Where V8 cannot write its log. */
	bool diverts_logs, spares_v8; /* the command is told of another place; or is not readied */
	size_t spilled_logs;
};

/* The settings are borrowed. */
void runtimes_open(struct runtimes *runtimes, const struct record_settings *settings);
/* Removes what processes that are still running have left so far. */
void runtimes_cleanup(struct runtimes *runtimes);

/* Call it as soon as a record arrives, while its process may still be there. */
void runtimes_hear(struct runtimes *runtimes, struct jit_watch *jits,
		   const struct perf_record *record);

/* Whether a process is running that writes its names only as it exits. */
bool runtimes_owe_names(const struct runtimes *runtimes);

/* Says what to add for each runtime whose code was sampled, and has no names. */
void runtimes_advise(const struct runtimes *runtimes, const struct jit_watch *jits,
		     const struct machine *machine);
