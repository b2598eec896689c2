/* The samples that --itrace asks of one ring's path. */
#pragma once

#include "hwtrace/itrace.h"
#include "hwtrace/setup.h"
#include "hwtrace/traced_thread.h"

/* What the lanes share. What a record points to is here, and is valid until the next record. */
struct synthesis {
	struct trace_setup setup;
	struct itrace itrace; /* its period is not in nanoseconds, and not 0 */
	const struct perf_event *instructions, *branches, *transactions; /* each may be NULL */
	bool skims; /* nothing is made of a conditional branch */
	uint64_t gaps[TRACE_GAP_CODES];

	struct perf_event_header header;
	struct traced traced;
	struct trace_gap gap;
	word_list callchain, branch_stack;
};

/* How far a step has been sampled. */
enum lane_stage {
	STAGE_FETCH,
	STAGE_INSTRUCTIONS,
	STAGE_TRANSACTION,
	STAGE_BRANCH,
};

/* Set the first three, and the rest to zero. */
struct lane {
	struct path path;
	uint32_t cpu;		      /* or NO_ID */
	struct traced_thread *thread; /* borrowed; whoever follows the switches changes it */

	uint64_t time; /* of what it does next */
	bool has_ended;
	bool has_lost; /* a loss has been told of, which will seem to be a gap of its own */
	enum lane_stage stage;
	struct path_step step;
	unsigned done;	      /* of its instructions */
	uint64_t since, left; /* instructions since the last sample, and before the next */
	uint64_t since_tsc, due_tsc;
};

/* The next sample or gap that is earlier than `limit`. False if there is none. */
bool lane_next(struct lane *lane, struct synthesis *synthesis, uint64_t limit,
	       struct perf_record *ret);

/* Counts a gap, and returns whether it was asked for, and so made into a record. */
bool lane_tell_gap(struct lane *lane, struct synthesis *synthesis, enum trace_gap_code code,
		   uint64_t ip, struct perf_record *ret);
