/*
 * Completes the kernel's copy of a user's stack, which ends at 64 KB and at the first page that
 * was never touched. It takes BPF, and so privilege, and samples timed by CLOCK_MONOTONIC.
 */
#pragma once

#include "abi/perf_record.h"

struct bpf_object;
struct stack_copier;

struct copier_options {
	uint64_t copy_size; /* the attr's sample_stack_user */
	bool reads_python;
	const struct bpf_object *peer; /* which reads Python's frames too, or NULL */
	bool verbose;
};

struct error *stack_copier_open(struct copier_options options,
				struct stack_copier **ret) MUST_CHECK;
void stack_copier_free(struct stack_copier *copier);
DEFINE_CLEANUP(stack_copier, struct stack_copier, stack_copier_free)

const struct bpf_object *stack_copier_object(const struct stack_copier *copier);

/* False for an event that cannot take it, such as a tracepoint: that keeps the kernel's copy. */
bool stack_copier_attach(const struct stack_copier *copier, int event_fd);

/*
 * How much of a sample's copy can hold frames. The rest is the program's arguments and environment,
 * which are often the larger part. For an event that it is attached to, and for any thread.
 */
size_t stack_copier_useful_size(const struct stack_copier *copier,
				const struct perf_record *record);

/* Readable when it must be drained soon. Drain it after the samples' rings, too. */
int stack_copier_fd(const struct stack_copier *copier);
void stack_copier_drain(struct stack_copier *copier);

/*
 * Lengthens the sample's stack, if there are pages for it; they stay valid until the next call.
 * A page that is missing reads as 0xff, which is no address. Samples come in time order.
 */
void stack_copier_complete(struct stack_copier *copier, struct perf_record *record);
