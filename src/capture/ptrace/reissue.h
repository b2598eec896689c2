/*
 * Hides the wakeups that only a traced thread has: the attach, and signals that it ignores.
 *
 * The kernel issues most interrupted calls again by itself. A few, such as epoll_wait, fail with
 * EINTR whatever woke them, and a program that has no handlers may not expect that.
 */
#pragma once

#include "capture/ptrace/tracee.h"

/* At the stop for such a wakeup. */
void reissue_if_broken(struct tracing *tracing, struct tracee *tracee);

/* At the entry of a call that goes on, and at its exit: it waits only for the time that is left. */
void reissue_shorten(const struct tracing *tracing, struct tracee *tracee,
		     const struct __ptrace_syscall_info *info);
void reissue_restore(struct tracee *tracee);
