/* From a sampler to files: records are put in order, followed by a machine, unwound and written. */
#pragma once

#include "capture/sampling/virtual_names.h"
#include "cmd/record_audit.h"
#include "cmd/record_calls.h"
#include "cmd/record_runtimes.h"
#include "cmd/record_stack.h"
#include "cmd/record_waits.h"
#include "datafile/writer.h"
#include "machine/jit_watch.h"
#include "stack/walk.h"
#include "stream/order.h"

struct record_tally {
	uint64_t samples, bytes; /* over all files */
	uint64_t throttles;
	uint64_t hurried;			/* bytes that there was no time to compress */
	uint64_t stacks[CUT_COUNT];		/* those that were unwound */
	uint64_t pointer_stacks, broken_stacks; /* those that came from frame pointers */
};

/* All zeroes may be cleaned up. It must not move. */
struct recorder {
	struct perf_source arrivals; /* what the order reads; first, so that one is the other */
	const struct record_settings *settings;
	struct sampler *sampler; /* NULL if calls are all there is to record */
	struct call_feed *calls; /* or NULL */
	struct wait_feed *waits; /* or NULL */
	struct order *order;
	struct module_search search;
	struct machine *machine;
	struct places *places;
	struct walker *walker;
	struct jit_watch *jits;
	struct runtimes *runtimes;   /* NULL, unless its owner sets it before the first pump */
	struct stack_copier *copier; /* or NULL */
	struct virtual_names virtuals;
	struct python_feed python;

	struct perf_events stored; /* the events as a file has them */
	struct facts facts;
	struct writer *writer;
	struct buffer rewritten, history;
	uint64_t *samples_by_event;
	uint64_t flush_at, round_size;
	uint64_t latest, round_began; /* by the records' times */
	uint64_t prelude_size;	      /* of this file: what it repeats of earlier ones */
	uint64_t earlier_samples;
	uint64_t traced;     /* the bytes of hardware trace in this file */
	VECTOR(int) reserve; /* descriptors that binaries cannot take, for ending a file */

	struct record_tally tally;
	struct audit audit;
	bool is_full; /* --max-size has been reached */
};

/* All are borrowed. */
struct error *recorder_open(struct recorder *recorder, const struct record_settings *settings,
			    struct sampler *sampler, const struct copying *copying,
			    struct call_feed *calls, struct wait_feed *waits) MUST_CHECK;
void recorder_cleanup(struct recorder *recorder);

/* Takes what the sampler has brought. Without `live`, also all that was held back. */
struct error *recorder_pump(struct recorder *recorder, bool live) MUST_CHECK;

/* Writes the waits that are not over, as far as `time`. */
struct error *recorder_settle(struct recorder *recorder, uint64_t time) MUST_CHECK;

/* Finishes the file. With `more`, starts the next. */
struct error *recorder_close_file(struct recorder *recorder, bool more) MUST_CHECK;
