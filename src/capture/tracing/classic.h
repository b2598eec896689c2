/*
 * Classic tracepoints, as a place for BPF hooks.
 *
 * Since Linux 7.0 a hook on a raw tracepoint can be preempted, and until it goes on, the kernel
 * skips that hook for every other task on its CPU. A busy program so loses a third of its calls.
 * On a classic tracepoint, which is reached through perf, a hook is slower but is never preempted.
 */
#pragma once

#include "base/error.h"

/* Whether this kernel preempts raw hooks, and classic ones would do better. */
bool classic_is_needed(const char *root);

/* Opens a counter that counts nothing. A hook that is put on it stays until it is closed. */
struct error *classic_open(const char *tracepoint, int *ret) MUST_CHECK;

/* Returns false, with errno set, on failure. */
bool classic_attach(int counter, int hook);
