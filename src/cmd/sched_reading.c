#include <inttypes.h>

#include "cli/report.h"
#include "cmd/sched.h"

#define SWITCHING_FRAMES 4 /* at most so many are the scheduler's own, and are not shown */

struct error *sched_reading_open(struct sched_reading *reading,
				 const struct replay_settings *settings)
{
	reading->unfiltered =
		(struct replay_settings){ settings->input, settings->force, settings->search };
	TRY(replay_open(&reading->unfiltered, &reading->replay));
	schedule_open(&reading->schedule, reading->replay->events, reading->replay->tracepoints);
	if (reading->schedule.has[SCHED_SWITCH])
		return NULL;
	return error_hint(error_new("the recording does not have every sched:sched_switch"),
			  "make one with 'sonde sched record'");
}

void sched_reading_fill(struct sched_reading *reading, uint64_t max_stack)
{
	reading->unfiltered.max_stack = max_stack + SWITCHING_FRAMES;
	for (const struct replayed *next; (next = replay_next(reading->replay));) {
		const struct perf_record *record = &next->record;
		if (schedule_add(&reading->schedule, record) && max_stack &&
		    record->event->attr.sample_type &
			    (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
			schedule_add_stack(&reading->schedule, replay_stack(reading->replay));
	}
	schedule_finish(&reading->schedule);
}

void notes_of_schedule(const struct schedule *schedule)
{
	if (schedule->breaks)
		report_note(
			"%" PRIu64 " times, a task was on a CPU that no recorded switch had "
			"brought it to, so the times around then are unknown; 'sonde sched record' "
			"records every task",
			schedule->breaks);
	if (schedule->damaged)
		report_note("%" PRIu64
			    " of the scheduler's events do not fit their formats, and are left out",
			    schedule->damaged);
	if (!schedule->has[SCHED_WAKING] && !schedule->has[SCHED_WAKEUP])
		report_note("the recording has no sched:sched_waking, so delays after a sleep are "
			    "unknown");
	if (schedule->has_foreign_ids)
		report_note("this was recorded in a pid namespace: tids are those outside it, and "
			    "pids are unknown");
}

struct error *sched_reading_finish(struct sched_reading *reading)
{
	notes_of_schedule(&reading->schedule);
	return replay_finish(reading->replay);
}

void sched_reading_cleanup(struct sched_reading *reading)
{
	schedule_cleanup(&reading->schedule);
	replay_cleanup(&reading->replay);
}
