/*
 * Completes the kernel's copy of a user's stack, which ends at 64 KB and at the first page that
 * was never touched. It takes BPF, and so privilege, and samples timed by CLOCK_MONOTONIC.
 */
#pragma once

#include "abi/perf_record.h"

struct bpf_object;
struct stack_copier;

/* `copy_size` is the attr's sample_stack_user. `peer` reads Python's frames too, or is NULL. */
struct error *stack_copier_open(uint64_t copy_size, const struct bpf_object *peer, bool verbose,
				struct stack_copier **ret) MUST_CHECK;
void stack_copier_free(struct stack_copier *copier);
DEFINE_CLEANUP(stack_copier, struct stack_copier, stack_copier_free)

/* Its program reads Python's frames too. */
const struct bpf_object *stack_copier_object(const struct stack_copier *copier);

/* False for an event that cannot take it, such as a tracepoint: that keeps the kernel's copy. */
bool stack_copier_attach(const struct stack_copier *copier, int event_fd);

/* Readable when it must be drained soon. Drain it after the samples' rings, too. */
int stack_copier_fd(const struct stack_copier *copier);
void stack_copier_drain(struct stack_copier *copier);

/*
 * Lengthens the sample's stack, if there are pages for it; they stay valid until the next call.
 * A page that is missing reads as 0xff, which is no address. Samples come in time order.
 */
void stack_copier_complete(struct stack_copier *copier, struct perf_record *record);
