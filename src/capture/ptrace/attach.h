/* Takes hold of running threads. Only the watcher may call these. */
#pragma once

#include "capture/ptrace/tracee.h"

/* Seizes the target, which runs on undisturbed. */
struct error *attach_target(struct tracing *tracing) MUST_CHECK;

/* Events start: each thread is interrupted, so that it can be told to stop at its calls. */
void attach_begin(struct tracing *tracing);

/* Takes note of a thread's stop. */
void attach_confirm(struct tracing *tracing, struct tracee *tracee);
/* Whether no thread of a -p can still be at large. */
bool attach_is_confirmed(const struct tracing *tracing);
