/* What the readers of a schedule share. */
#pragma once

#include "cmd/replay.h"
#include "stream/perf_stream.h"
#include "view/sched.h"

extern const struct command sched_record_command, sched_latency_command, sched_timehist_command;

/* clang-format off */
#define SCHED_UNBUILT_OPTIONS { 'D', "dump-raw-trace" }, { 'v', "verbose" }
/* clang-format on */

#define SCHED_EXIT_STATUS                                                                         \
	"0; 129 for a mistake in the options; 1 if the recording cannot be read, or is damaged. " \
	"What can be recovered is shown first."

/* All zeroes may be cleaned up. */
struct sched_reading {
	const struct facts *facts;
	struct places *places;
	struct schedule schedule;
	struct sched_walk walk; /* once it is filled */

	struct reader *reader;
	struct perf_stream records;
	struct tracepoints *tracepoints;
	struct machine *machine;
	struct walker *walker;
	uint64_t cuts[CUT_COUNT], throttles;
};

/* The settings are borrowed, and their selection is left to the caller, since the state of a task
 * depends on every CPU at every time. */
struct error *sched_reading_open(struct sched_reading *reading,
				 const struct replay_settings *settings) MUST_CHECK;
/* Keeps enough of each stack to show that many frames, which may be none. */
void sched_reading_fill(struct sched_reading *reading, uint64_t max_stack);
/* To be called after the output. Says what makes it less than true, and returns any damage. */
struct error *sched_reading_finish(struct sched_reading *reading) MUST_CHECK;
void sched_reading_cleanup(struct sched_reading *reading);

/* Says what a schedule lacks, but for its losses. */
void notes_of_schedule(const struct schedule *schedule);

/* A replay's schedule for a timeline, gathered beside whatever else reads it. */
struct sched_tap;

/* NULL if the recording has no switches. It passes each record on to the replay's earlier tap. */
struct sched_tap *sched_tap_new(struct replay *replay);
void sched_tap_free(struct sched_tap *tap);
DEFINE_CLEANUP(sched_tap, struct sched_tap, sched_tap_free)

bool sched_tap_reads(const struct sched_tap *tap, const struct perf_event *event);
/* When the replay has ended: draws what it selects, and says the schedule's notes. */
void sched_tap_finish(struct sched_tap *tap, bool is_damaged);
struct bytes sched_tap_slices(const struct sched_tap *tap);
