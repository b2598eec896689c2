/*
 * The command that sonde runs. It is forked early and held, so that observers can be set on it
 * before it executes, and so that it inherits none of their fds, mappings or signal handlers.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

struct child {
	pid_t pid; /* 0 if there is no command */
	bool released;
	bool reaped;
	int status;  /* as from wait(), once reaped */
	int channel; /* to release it, and to hear why it could not execute */
	int pidfd;
	pid_t witness; /* of the signals that reach it without sonde's help, or 0 */
	const char *name;
	bool is_traced; /* a tracer does the waiting, and sets `reaped` and `status` */
	struct buffer
		filter; /* a seccomp program for it to take on when it is released, or empty */
};

/* The words after any VAR=value. */
char **child_program(char **words);
/* The value that the command would find in its environment; or NULL. */
const char *child_variable(char **words, const char *name);
/* The path of the program that would run. The caller frees it. */
struct error *child_find(char **words, char **ret) MUST_CHECK;

/*
 * Leading VAR=value words set its environment alone. `output` becomes its standard output. Fails
 * with the shell's status, 126 or 127, if the program is missing or may not be run.
 */
struct error *child_spawn(struct child *child, char **words, int output) MUST_CHECK;
void child_release(struct child *child);

/* Whether it has ended. Waits up to that long for it to, or until a signal comes. */
bool child_reap(struct child *child, int milliseconds);

/* Passes on a signal that sonde has had, unless that was sent to a group that both are in. */
void child_signal(const struct child *child, int number);

/* Whether it has ended because its program could not be executed. */
bool child_never_ran(const struct child *child);
/* For one that has ended: its status as a shell would give it, or why it never ran. */
struct error *child_outcome(const struct child *child, int *ret) MUST_CHECK;

/* A child that was never released ends. One that was is left alone. */
void child_cleanup(struct child *child);
