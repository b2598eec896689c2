/*
 * A live source of syscalls, signals and exits, filtered in the kernel by BPF.
 *
 * Use: open, begin, then take turns to drain the source and to wait; end, and drain once more.
 * One thread does all of it.
 */
#pragma once

#include "abi/source.h"
#include "capture/target.h"
#include "syscalls/selection.h"

#define TRACER_BUFFER_DEFAULT (UINT64_C(16) << 20)
#define TRACER_BUFFER_MAX (UINT64_C(256) << 20) /* the verifier allows no offset of twice this */

struct tracer_options {
	struct selection selection;
	bool only_failures;
	uint64_t least_duration;
	uint64_t string_limit;
	uint64_t buffer_size; /* a power of two, and a page or more */
	bool verbose;
};

enum tracer_detail {
	DETAIL_TALLIES, /* RECORD_TALLIES in place of calls */
	DETAIL_ENDS,	/* each call, when it has ended */
	DETAIL_ALL,	/* blocked calls, signals and exits too, unless the options rule them out */
};

/* Ways in which a trace can fall short that no RECORD_LOSS can count. */
struct tracer_doubts {
	uint64_t skipped_hooks;
	uint64_t lost_tasks;
};

struct tracer;

struct error *tracer_open(const struct target *target, const struct tracer_options *options,
			  enum tracer_detail detail, struct tracer **ret) MUST_CHECK;
void tracer_free(struct tracer *tracer);
DEFINE_CLEANUP(tracer, struct tracer, tracer_free)

struct source *tracer_source(struct tracer *tracer);

/* Tasks are followed from the opening, but their events start here. */
struct error *tracer_begin(struct tracer *tracer) MUST_CHECK;
/* Until there is a batch of records, a signal, or `deadline`; never more than some 20 ms. */
struct error *tracer_wait(struct tracer *tracer, uint64_t deadline) MUST_CHECK;
struct error *tracer_end(struct tracer *tracer) MUST_CHECK;

/* How many tasks are left to trace. For `everyone`, there is always one more. */
uint64_t tracer_task_count(const struct tracer *tracer);
/* The time of the first event, whether or not it was sent. */
uint64_t tracer_first_time(const struct tracer *tracer);
struct tracer_doubts tracer_doubts(const struct tracer *tracer);
