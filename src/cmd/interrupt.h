/*
 * Ctrl-C, and the signals that mean the same. The first asks for an orderly end. Another, a
 * second or more later, ends sonde at once. Each of them, and SIGCHLD, cuts a wait short.
 */
#pragma once

#include <sys/types.h>

#include "base/common.h"

/* Also turns the signals of a failed write into errors. Call it after forking the command. */
void interrupt_catch(void);

bool interrupt_arrived(void);

/* Passes each signal on, once, unless it came from the terminal and so reached `pid` anyway. */
void interrupt_forward(pid_t pid);
