/*
 * Ctrl-C, and the signals that mean the same. The first asks for an orderly end. Another, a
 * second or more later, ends sonde at once. Each of them, and SIGCHLD, cuts a wait short.
 */
#pragma once

#include <signal.h>

#include "capture/child.h"

/* Also turns SIGPIPE into an error. Call it after forking the command. */
void interrupt_catch(void);

/* To fork another command later: ask before the first catch, and restore before each fork. */
sigset_t interrupt_ignored(void);
void interrupt_restore(const sigset_t *ignored);

bool interrupt_arrived(void);

/* Passes each signal on, once, unless it has reached the command anyway. */
void interrupt_forward(const struct child *child);
