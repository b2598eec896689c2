#include "cmd/record_python.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "cli/report.h"
#include "host/system.h"

#define LATE_INTERVAL 2 /* milliseconds */

struct python_process {
	struct python_runtime runtime;
	uint64_t since; /* records from different CPUs arrive in any order */
};

static struct python_sink sink_of(struct python_feed *feed)
{
	return (struct python_sink){ readings_take, &feed->weaver.readings };
}

void python_feed_open(struct python_feed *feed, const struct bpf_object *programs)
{
	if (programs)
		feed->probe = python_probe_new(programs, sink_of(feed));
}

void python_feed_cleanup(struct python_feed *feed)
{
	python_probe_cleanup(&feed->probe);
	python_remote_cleanup(&feed->remote);
	map_free_values(&feed->processes);
	id_list_cleanup(&feed->late_events);
	weaver_cleanup(&feed->weaver);
	error_free(feed->obstacle);
}

static void obstacle_keep(struct python_feed *feed, struct error *error)
{
	if (feed->obstacle)
		error_free(error);
	else
		feed->obstacle = error;
}

static bool event_is_late(const struct python_feed *feed, const struct perf_event *event)
{
	return id_list_has(&feed->late_events, event->index);
}

/* A recording with no Python in it never comes here, and so pays for none of this. */
static void feed_start(struct python_feed *feed)
{
	feed->clock_offset = system_clock_offset();
	feed->remote = python_remote_new(sink_of(feed), feed->clock_offset);
	if (feed->late_events.count) {
		feed->weaver.keeps_readings = true;
		walker_keep_registers(feed->walker);
		sampler_hurry(feed->sampler, LATE_INTERVAL);
	}
}

/* With NULL, the process runs no Python from this record on. */
static void process_set(struct python_feed *feed, const struct perf_record *record,
			const struct python_runtime *runtime)
{
	struct python_process *process = map_get(&feed->processes, record->pid);

	if (process ? process->since > record->time : !runtime)
		return;
	if (!feed->remote)
		feed_start(feed);
	if (feed->probe)
		obstacle_keep(feed, python_probe_enrol(feed->probe, record->pid, runtime));
	process = runtime ? NEW(struct python_process) : NULL;
	if (process)
		*process = (struct python_process){ *runtime, record->time };
	free(process ? map_put(&feed->processes, record->pid, process)
		     : map_remove(&feed->processes, record->pid));
}

static void mapping_hear(struct python_feed *feed, const struct perf_record *record)
{
	const struct interpreter *interpreter = interpreters_consider(
		&feed->weaver.interpreters, machine_foresee(feed->machine, record));
	struct python_runtime runtime;

	if (interpreter && interpreter_locate(interpreter, &record->mapping, &runtime))
		process_set(feed, record, &runtime);
}

static void fork_hear(struct python_feed *feed, const struct perf_record *record)
{
	const struct python_process *parent = map_get(&feed->processes, record->parent.pid);

	if (record->pid != record->parent.pid && record->time)
		process_set(feed, record, parent ? &parent->runtime : NULL);
}

/* With a `time` of 0, the reading gets its own. */
static void thread_read(struct python_feed *feed, const struct python_process *process,
			uint32_t pid, uint32_t tid, uint64_t time)
{
	struct python_history *history = readings_of(&feed->weaver.readings, tid);

	obstacle_keep(feed, python_remote_read(feed->remote, &process->runtime, pid,
					       &history->thread, time));
}

/* One reading serves all the samples that were taken before it. */
static void sample_hear(struct python_feed *feed, const struct perf_record *sample)
{
	const struct python_process *process = map_get(&feed->processes, sample->pid);

	if (process && event_is_late(feed, sample->event) &&
	    readings_of(&feed->weaver.readings, sample->tid)->thread.tried_at < sample->time)
		thread_read(feed, process, sample->pid, sample->tid, 0);
}

struct error *python_feed_hear(struct python_feed *feed, const struct perf_event_header *header)
{
	uint32_t type = header->type;
	struct perf_record record;

	if (feed->probe && type == PERF_TYPE_FINISHED_ROUND)
		python_probe_drain(feed->probe);
	if (type == PERF_RECORD_SAMPLE
		    ? !feed->weaver.keeps_readings
		    : !feed->is_wanted || (type != PERF_RECORD_MMAP2 && !feed->remote))
		return NULL;
	TRY(perf_record_decode(sampler_source(feed->sampler)->events, header, &record));
	if (type == PERF_RECORD_SAMPLE)
		sample_hear(feed, &record);
	else if (type == PERF_RECORD_MMAP2 && record.mapping.protection & PROT_EXEC)
		mapping_hear(feed, &record);
	else if (type == PERF_RECORD_FORK)
		fork_hear(feed, &record);
	else if (perf_record_is_exec(&record))
		process_set(feed, &record, NULL);
	return NULL;
}

void python_feed_take(struct python_feed *feed, const struct perf_record *record)
{
	if (record->header->type == PERF_RECORD_EXIT)
		readings_forget(&feed->weaver.readings, record->tid, record->time);
}

void python_feed_complete(void *context, struct wait_note *note)
{
	struct python_feed *feed = context;
	const struct python_process *process = map_get(&feed->processes, note->pid);

	if (!process)
		return;
	thread_read(feed, process, note->pid, note->tid, note->time);
	note->until = clock_now() - feed->clock_offset;
}

struct stack python_feed_exact_stack(struct python_feed *feed, const struct perf_record *sample)
{
	struct stack native = walker_stack(feed->walker, sample);

	if (feed->probe)
		python_probe_drain(feed->probe);
	return feed->remote ? weave_exact(&feed->weaver, sample, native) : native;
}

struct stack python_feed_stack(struct python_feed *feed, const struct perf_record *sample)
{
	if (feed->remote && event_is_late(feed, sample->event))
		return weave_late(&feed->weaver, sample, walker_stack(feed->walker, sample));
	return python_feed_exact_stack(feed, sample);
}

void python_feed_tell(const struct python_feed *feed)
{
	const struct weaver *weaver = &feed->weaver;
	uint64_t total = 0;

	VECTOR_EACH(interpreter, &weaver->interpreters.all)
		if (!interpreter->layout && interpreter->module->has_samples)
			report_note("%s is %s, so it has only native frames; sonde reads those of "
				    "CPython " PYTHON_VERSIONS_KNOWN ", in its usual build",
				    interpreter->module->path, interpreter->description);
	if (feed->obstacle)
		report_note("some Python frames are missing: %s", feed->obstacle->message);
	else if (weaver->late_stacks)
		report_note(
			"Python's frames were read late, without BPF: each running function was "
			"checked against its sample, but its callers and its line may be a "
			"moment off");
	for (enum gap gap = GAP_NONE; gap < GAP_COUNT; gap++)
		total += weaver->stacks[gap];
	for (enum gap gap = GAP_NONE + 1; gap < GAP_COUNT; gap++)
		if (weaver->stacks[gap])
			report_note("%" PRIu64 " of %" PRIu64
				    " Python stacks (%.1f%%) have " UNKNOWN_PYTHON_FRAMES
				    ", because %s",
				    weaver->stacks[gap], total,
				    100.0 * (double)weaver->stacks[gap] / (double)total,
				    gap_reason(gap));
}
