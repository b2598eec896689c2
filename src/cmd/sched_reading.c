/*
 * A schedule keeps each CPU apart, so this takes records as they lie in the file, at less than half
 * the cost of a replay. Only stacks need them in order, and a machine to follow them.
 */
#include <inttypes.h>

#include "cli/progress.h"
#include "cli/report.h"
#include "cmd/machine_notes.h"
#include "cmd/sched.h"

#define SWITCHING_FRAMES 4 /* at most so many are the scheduler's own, and are not shown */

struct error *sched_reading_open(struct sched_reading *reading,
				 const struct replay_settings *settings)
{
	memory_use_huge_pages();
	TRY(reader_open(settings->input ?: replay_default_input(), settings->force,
			&reading->reader));

	const struct facts *facts = reading->facts = reader_facts(reading->reader);
	struct perf_source *source = reader_source(reading->reader);
	reading->records = perf_stream_of(source, CUT_MARK + CUT_NOT_DELIVERED);
	reading->machine = machine_new(&settings->search, facts);
	reading->places = places_new();
	reading->walker = walker_new(reading->machine, reading->places, facts->arch);
	if (facts->tracing_data.size)
		TRY(tracepoints_read(buffer_bytes(&facts->tracing_data), &reading->tracepoints));
	schedule_open(&reading->schedule, source->events, facts->cpus_online, reading->tracepoints);
	if (reading->schedule.has[SCHED_SWITCH])
		return NULL;
	TRY(reader_check(reading->reader));
	return error_hint(error_new("the recording does not have every sched:sched_switch"),
			  "make one with 'sonde sched record'");
}

static void stack_add(struct sched_reading *reading, const struct perf_record *sample,
		      uint64_t max_stack)
{
	struct stack stack = walker_stack(reading->walker, sample);

	reading->cuts[stack.count >= max_stack + SWITCHING_FRAMES ? CUT_NONE : stack.cut]++;
	stack.count = MIN(stack.count, max_stack + SWITCHING_FRAMES);
	schedule_add_stack(&reading->schedule, sample->cpu, stack);
}

void sched_reading_fill(struct sched_reading *reading, uint64_t max_stack)
{
	struct progress progress = progress_start("Reading the recording");
	struct perf_source *source = reader_source(reading->reader);
	struct perf_record record;
	bool is_ordered = false;

	/* perf stores a ring that was overwritten with its last record first. */
	VECTOR_EACH(event, source->events)
		is_ordered |= (max_stack && perf_event_has_stacks(*event)) ||
			      (*event)->attr.write_backward;
	for (unsigned count = 1;
	     is_ordered ? perf_stream_next(&reading->records, &record)
			: perf_stream_next_unordered(&reading->records, &record);
	     count++) {
		if (count % 4096 == 0)
			progress_show(&progress, reader_progress(reading->reader));
		if (is_ordered && record.header->type != PERF_RECORD_SAMPLE)
			machine_apply(reading->machine, &record);
		reading->throttles += record.header->type == PERF_RECORD_THROTTLE;
		if (schedule_add(&reading->schedule, &record) && max_stack &&
		    perf_event_has_stacks(record.event))
			stack_add(reading, &record, max_stack);
	}
	progress_end(&progress);
	schedule_finish(&reading->schedule, reading->records.damage);
	reading->walk = sched_walk_of(&reading->schedule);
}

void notes_of_schedule(const struct schedule *schedule)
{
	if (schedule->breaks)
		report_note("switches are missing in %" PRIu64
			    " place%s, so the times around there "
			    "are unknown; 'sonde sched record' records those of every task",
			    schedule->breaks, schedule->breaks == 1 ? "" : "s");
	if (schedule->lacks_cpus)
		report_note(
			"some CPUs were not recorded, and a task may have run on them while it "
			"seemed to wait, so waits are unknown; record them all, and give -C here");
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
	notes_of_names(reading->machine, false);
	notes_of_cuts(reading->cuts);
	notes_of_reading(reading->reader, reading->records.order);
	notes_of_losses(reading->schedule.lost, reading->throttles);
	return TAKE(reading->records.damage);
}

void sched_reading_cleanup(struct sched_reading *reading)
{
	sched_walk_cleanup(&reading->walk);
	schedule_cleanup(&reading->schedule);
	tracepoints_cleanup(&reading->tracepoints);
	walker_cleanup(&reading->walker);
	places_cleanup(&reading->places);
	machine_cleanup(&reading->machine);
	perf_stream_cleanup(&reading->records);
	reader_cleanup(&reading->reader);
}
