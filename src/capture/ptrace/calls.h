/*
 * The life of a call. Its record is staged at entry and sent at exit, as the BPF program's is.
 *
 * The exception is a call that was interrupted. That waits for the thread's next stop, which tells
 * whether a signal did it that the program would have felt untraced.
 */
#pragma once

#include "capture/ptrace/tracee.h"

/* Fills in the plan and the traits. */
struct error *calls_prepare(struct tracing *tracing) MUST_CHECK;

/* At the entry of a call, or at a seccomp stop; and at the exit. */
void call_enter(struct tracing *tracing, struct tracee *tracee,
		const struct __ptrace_syscall_info *info);
void call_return(struct tracing *tracing, struct tracee *tracee,
		 const struct __ptrace_syscall_info *info);

/* The thread is taking a signal: if a call was interrupted, that was real. */
void call_yield(struct tracing *tracing, struct tracee *tracee, bool to_handler);
/* The thread has a new program; or it ends. */
void call_executed(struct tracing *tracing, struct tracee *tracee);
void call_abandon(struct tracing *tracing, struct tracee *tracee);

/* Whether it must stop at its next entry or exit, whatever the filter says. */
bool call_is_awaited(const struct tracee *tracee);

/* Announces the calls that have taken this long. It makes no request, so the reader may call it. */
void calls_announce(struct tracing *tracing, uint64_t patience);
