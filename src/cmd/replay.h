/* One pass over a recording, in time order, which the commands that read one share. */
#pragma once

#include "abi/trace_record.h"
#include "analysis/weigher.h"
#include "cmd/replay_settings.h"
#include "datafile/reader.h"
#include "events/tracepoint.h"
#include "hwtrace/traced.h"
#include "stack/walk.h"
#include "stream/order.h"

struct replay {
	const struct replay_settings *settings;
	const char *input;			   /* its path, or - */
	const struct perf_events *events;	   /* those that its samples come with */
	const struct perf_events *recorded_events; /* the same, before any weighing */
	const struct facts *facts;
	struct machine *machine;
	struct places *places;
	struct tracepoints *tracepoints; /* or NULL */
	bool shows_inlines;		 /* by default: its stacks were unwound, now or by sonde */
	bool has_trace;			 /* of the hardware, whether or not it can be decoded */
	enum weighing weighing;

	/* The command may set these. */
	bool gives_wakers;	 /* it wants ACTIVITY_WAKING under WEIGH_WALL */
	bool prints_to_terminal; /* as it reads, so there is no progress bar */
	/* Is shown every record as it is in the file, before it is applied. */
	void (*tap)(void *context, const struct perf_record *record);
	void *tap_context;
};

/* A record that has been applied to the machine. */
struct replayed {
	struct perf_record record;
	/* For a sample. One that reads a group comes once for each member, with its own period. */
	const char *comm;
	struct frame leaf;
	enum activity activity;
	const struct traced *traced; /* NULL unless it was decoded from a hardware trace */
	const struct trace_gap *gap; /* for PERF_TYPE_AUXTRACE_ERROR */
	bool selected;		     /* by --comms, --dsos, --symbols, --pid and --tid */
};

struct error *replay_open(const struct replay_settings *settings, struct replay **ret) MUST_CHECK;
/* For the end of a command: its places and its machine may be left for the exit to free. */
void replay_free(struct replay *replay);
DEFINE_CLEANUP(replay, struct replay, replay_free)

/*
 * The next record in time order, valid until the next call; NULL at the end, or at damage. Samples
 * outside --time and --cpu never come.
 */
const struct replayed *replay_next(struct replay *replay);

/* The stack of the sample that came last, within --max-stack. */
struct stack replay_stack(struct replay *replay);

/* By --comms, --pid, --tid, --cpu and --time. */
bool replay_selects_call(const struct replay *replay, const struct record *call);

/* How many samples the recording has said, so far, that it lacks. */
uint64_t replay_lost(const struct replay *replay);

/* Says what the recorder doubted, what the reader passed over, and whether the order may be wrong.
 */
void notes_of_reading(const struct reader *reader, const struct order *order);

/*
 * To be called after the output. Says on standard error what makes it less than true: losses, cut
 * stacks, and binaries without names. Returns the damage, if there was any.
 */
struct error *replay_finish(struct replay *replay) MUST_CHECK;

/*
 * If filters have left no sample, says which kind did, and returns true. `samples` is how many were
 * within --time and --cpu.
 */
bool replay_explain_emptiness(const struct replay *replay, uint64_t samples);
/* Gives the error a hint that suits the filters. */
struct error *replay_advise_on_filters(const struct replay *replay,
				       struct error *error) MAKES_ERROR;
