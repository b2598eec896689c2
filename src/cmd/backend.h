/* Chooses how syscalls are caught. */
#pragma once

#include "capture/tracing/tracer.h"

enum backend {
	BACKEND_BEST, /* the first of the others that works; it says so if that is not BPF */
	BACKEND_BPF,
	BACKEND_BPF_RAW,
	BACKEND_BPF_CLASSIC,
	BACKEND_PERF,
	BACKEND_PTRACE,
};

#define BACKEND_CHOICES "bpf bpf-raw bpf-classic perf ptrace"
#define BACKEND_HELP                                                                         \
	"Catch syscalls with bpf, perf or ptrace, and not the best that works. bpf-raw and " \
	"bpf-classic also choose the kind of tracepoint."

struct error *option_set_backend(void *backend, const char *text);

/*
 * As a tracer_backend's `open`. The perf back end has no tracer: it sets *ret to NULL, and adds
 * tracepoints to `events` for a sampler to open and a translator to read.
 */
struct error *backend_open(enum backend wanted, const struct target *target, struct child *child,
			   const struct tracer_options *options, struct perf_events *events,
			   struct tracer **ret) MUST_CHECK;

/* After the trace, waits for the tasks that cannot do without the tracer, which may be NULL. */
void backend_linger(struct tracer *tracer, struct child *child);

/* Says how the trace may have fallen short, beyond the losses that it counted. */
void backend_doubts_report(const struct tracer *tracer);
