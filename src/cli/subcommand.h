/*
 * Runs a command that only chooses among its subcommands.
 *
 * Its table lists the options that may stand before the subcommand's word. They need no place or
 * parser, since each is handed on by its long name. A subcommand that runs a command is given its
 * own word first, for the recording to keep.
 */
#pragma once

#include "cli/command.h"

/* One of perf's, and what to do without it. */
struct unbuilt_subcommand {
	const char *word, *hint;
};

/* `unbuilt` ends with an empty one. */
struct error *subcommand_run_knowing(const struct command *self,
				     const struct unbuilt_subcommand *unbuilt, char **argv,
				     int *status) MUST_CHECK;

/* A `run`, for a command that lacks none. */
struct error *subcommand_run(const struct command *self, char **argv, int *status) MUST_CHECK;
