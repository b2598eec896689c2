/* The CPUs' tracks of `export --format timeline`. */
#include "cmd/sched.h"

struct sched_tap {
	const struct replay *replay;
	void (*earlier)(void *context, const struct perf_record *record);
	void *earlier_context;
	struct schedule schedule;
	struct sched_slices slices;
};

static void record_take(void *context, const struct perf_record *record)
{
	struct sched_tap *tap = context;

	schedule_add(&tap->schedule, record);
	if (tap->earlier)
		tap->earlier(tap->earlier_context, record);
}

struct sched_tap *sched_tap_new(struct replay *replay)
{
	AUTO(sched_tap) struct sched_tap *tap = NEW(struct sched_tap);

	*tap = (struct sched_tap){ replay, replay->tap, replay->tap_context };
	schedule_open(&tap->schedule, replay->recorded_events, replay->facts->cpus_online,
		      replay->tracepoints);
	if (!tap->schedule.has[SCHED_SWITCH])
		return NULL;
	replay->tap = record_take;
	replay->tap_context = tap;
	return TAKE(tap);
}

void sched_tap_free(struct sched_tap *tap)
{
	schedule_cleanup(&tap->schedule);
	sched_slices_cleanup(&tap->slices);
	free(tap);
}

bool sched_tap_reads(const struct sched_tap *tap, const struct perf_event *event)
{
	/* A fork is drawn as the new task's first wakeup. */
	return schedule_reads(&tap->schedule, event) ||
	       !strcmp(event->name, "sched:sched_process_fork");
}

static bool step_is_selected(const struct replay *replay, const struct sched_step *step)
{
	const struct sched_event *event = step->event;
	const struct sched_task *task = step->current;
	struct record head = { .time = event->time, .cpu = event->cpu };

	if (!task)
		return true;
	head.pid = task->pid;
	head.tid = task->tid;
	memcpy(head.comm, task->name, strnlen(task->name, COMM_SIZE));
	return replay_selects_call(replay, &head);
}

void sched_tap_finish(struct sched_tap *tap, bool is_damaged)
{
	schedule_finish(&tap->schedule, is_damaged);

	AUTO(sched_walk) struct sched_walk walk = sched_walk_of(&tap->schedule);
	for (struct sched_step step; sched_walk_next(&walk, &step);)
		if (step_is_selected(tap->replay, &step))
			sched_slices_add(&tap->slices, &step);
	notes_of_schedule(&tap->schedule);
}

struct bytes sched_tap_slices(const struct sched_tap *tap)
{
	return buffer_bytes(&tap->slices.text);
}
