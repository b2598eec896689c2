/*
 * The back end for kernels without BPF or BTF: tracepoints, for a sampler to open and for
 * stream/translator.h to read. It sees registers, and nothing that they point to.
 */
#pragma once

#include "capture/tracing/tracer.h"

/*
 * Adds the tracepoints to `events`. If they cannot be had, or cannot honour the options, it adds
 * none, and the error's cause is ENOTSUP.
 */
struct error *raw_syscalls_add(const struct target *target, const struct tracer_options *options,
			       struct perf_events *events) MUST_CHECK;
