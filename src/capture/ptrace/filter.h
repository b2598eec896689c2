/* A seccomp filter that lets a command make the calls that are not selected without stopping. */
#pragma once

#include "capture/ptrace/tracee.h"

/* Comes with each stop that the filter causes. A program's own filter may cause others. */
#define FILTER_MARK 0x50de

/* Whether a filter would help, and would hide nothing. */
bool filter_suits(const struct target *target, const struct tracer_options *options);

/* Appends its instructions. */
void filter_build(const struct tracing *tracing, struct buffer *code);
