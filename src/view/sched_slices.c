/* Each CPU's tasks as slices, and their wakeups as flows. */
#include "view/sched.h"
#include "view/trace_event.h"

/* Beyond any pid, and any track of a thread. The tracks of the CPUs follow it. */
#define CPUS_PID 2000000000

static struct track track_of(struct sched_slices *slices, uint32_t cpu)
{
	struct track track = { CPUS_PID, CPUS_PID + 1 + cpu };

	if (!slices->named.count)
		trace_event_name(&slices->text, "process_name", track, bytes_of("CPUs"));
	if (!*id_list_at(&slices->named, cpu)) {
		AUTO_FREE char *name = string_format("CPU %u", cpu);
		trace_event_name(&slices->text, "thread_name", track, bytes_of(name));
		slices->named.items[cpu] = true;
	}
	return track;
}

/* Leaves its arguments open. */
static void slice_open(struct sched_slices *slices, uint32_t cpu, uint64_t start, uint64_t end,
		       const char *category, const char *name, const struct sched_task *task)
{
	struct buffer *out = &slices->text;

	trace_event_open(out, "X", track_of(slices, cpu), start);
	json_key(out, "dur");
	buffer_add_decimal(out, end - start, MICROSECOND_PLACES);
	json_word(out, "cat", category);
	json_label(out, "name", name);
	json_literal(out, "args", "{\"tid\":");
	buffer_add_unsigned(out, task->tid);
	if (task->pid != NO_ID)
		json_number(out, "pid", task->pid);
}

static void flow_end_add(struct sched_slices *slices, const char *phase, uint32_t cpu,
			 uint64_t time)
{
	struct buffer *out = &slices->text;

	trace_event_open(out, phase, track_of(slices, cpu), time);
	json_word(out, "cat", "wakeup");
	json_word(out, "name", "wakeup");
	json_number(out, "id", slices->flows);
	json_word(out, "bp", "e");
	buffer_add_char(out, '}');
}

/* A flow must start in a slice, and an idle CPU has none. So each wakeup has one of no length. */
static void wakeup_add(struct sched_slices *slices, const struct sched_step *step)
{
	const struct sched_event *waker = step->arrival.waker, *run = step->event;

	slices->flows++;
	slice_open(slices, waker->cpu, waker->time, waker->time, "wakeup", "wakeup", step->current);
	buffer_add_string(&slices->text, "}}");
	flow_end_add(slices, "s", waker->cpu, waker->time);
	flow_end_add(slices, "f", run->cpu, run->since);
}

static void run_add(struct sched_slices *slices, const struct sched_step *step)
{
	const struct sched_event *event = step->event;
	struct buffer *out = &slices->text;

	slice_open(slices, event->cpu, event->since, event->time, "sched", step->current->name,
		   step->current);
	if (step->arrival.delay != UNKNOWN_TIME)
		json_number(out, "delay_ns", step->arrival.delay);
	if (!event->is_whole)
		json_literal(out, "start_unknown", "true");
	if (event->kind == SCHED_VANISHED)
		json_literal(out, "end_unknown", "true");
	else
		json_word(out, "state", (char[]){ event->state, '\0' });
	buffer_add_string(out, "}}");
	if (step->arrival.waker)
		wakeup_add(slices, step);
}

static void loss_add(struct sched_slices *slices, const struct sched_event *event)
{
	bool has_track = event->cpu < slices->named.count;
	struct buffer *out = &slices->text;

	trace_event_open(out, "i", track_of(slices, has_track ? event->cpu : 0), event->time);
	json_word(out, "s", has_track ? "t" : "p");
	json_word(out, "cat", "lost");
	json_word(out, "name", "lost");
	json_literal(out, "args", "{\"count\":");
	buffer_add_unsigned(out, event->lost);
	buffer_add_string(out, "}}");
}

void sched_slices_add(struct sched_slices *slices, const struct sched_step *step)
{
	const struct sched_event *event = step->event;

	if (event->kind == SCHED_LOST)
		loss_add(slices, event);
	else if (sched_ends_run(event) && step->current->tid)
		run_add(slices, step);
}

void sched_slices_cleanup(struct sched_slices *slices)
{
	buffer_cleanup(&slices->text);
	id_list_cleanup(&slices->named);
}
