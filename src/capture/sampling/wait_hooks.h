/* Notes of every wait, taken by BPF at the instant that it begins and ends. */
#pragma once

#include "abi/perf_event.h"
#include "base/error.h"
#include "capture/sampling/wait_notes.h"

struct bpf_object;
struct wait_hooks;

/* `notes` is borrowed, and gets what is drained. */
struct error *wait_hooks_open(struct wait_notes *notes, bool verbose,
			      struct wait_hooks **ret) MUST_CHECK;
void wait_hooks_free(struct wait_hooks *hooks);
DEFINE_CLEANUP(wait_hooks, struct wait_hooks, wait_hooks_free)

/* Its programs read Python's frames too. */
const struct bpf_object *wait_hooks_object(const struct wait_hooks *hooks);

/* Adds the event that says whose waits are wanted. Each of its counters is then to be attached. */
void wait_hooks_add_event(struct perf_events *events);
struct error *wait_hooks_attach(const struct wait_hooks *hooks, int event_fd) MUST_CHECK;

/* Takes a note of a thread that may have been waiting since before. */
void wait_hooks_look(struct wait_hooks *hooks, uint32_t tid);

/* Readable when it must be drained soon. */
int wait_hooks_fd(const struct wait_hooks *hooks);
void wait_hooks_drain(struct wait_hooks *hooks);
