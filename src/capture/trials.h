/*
 * The trials of capture/abilities.h. Each wants a result, and not only an open event.
 * They are for a process that is about to end: they rename it, and leave its mappings.
 */
#pragma once

#include "base/error.h"

/* How long one waits for its first result. */
#define TRIAL_PATIENCE (2000 * MILLISECOND)

struct error *trial_counters(void) MUST_CHECK;
struct error *trial_hardware_counters(void) MUST_CHECK;
struct error *trial_sampling(void) MUST_CHECK;
struct error *trial_hardware_sampling(void) MUST_CHECK;
struct error *trial_kernel_sampling(void) MUST_CHECK;
struct error *trial_kernel_symbols(void) MUST_CHECK;
struct error *trial_locked_memory(void) MUST_CHECK;
struct error *trial_tracepoints(void) MUST_CHECK;
struct error *trial_kprobes(void) MUST_CHECK;
struct error *trial_uprobes(void) MUST_CHECK;
struct error *trial_lbr(void) MUST_CHECK;
struct error *trial_pt(void) MUST_CHECK;

struct error *trial_bpf(void) MUST_CHECK;
struct error *trial_busy_threads(void) MUST_CHECK;
struct error *trial_ptrace(void) MUST_CHECK;
