#include "view/sched.h"

static void time_add(struct buffer *out, const char *key, uint64_t time)
{
	json_optional(out, key, time, UNKNOWN_TIME);
}

static void task_add(struct buffer *out, const struct sched_task *task)
{
	json_text(out, "comm", task->name);
	json_optional(out, "pid", task->pid, NO_ID);
	json_optional(out, "tid", task->tid, NO_ID);
}

static void other_add(struct buffer *out, const char *key, const struct sched_task *task)
{
	json_key(out, key);

	size_t start = out->size;
	task_add(out, task);
	json_enclose(out, start);
}

static void totals_open(struct buffer *out, const struct schedule *schedule)
{
	json_open(out, "totals");
	json_number(out, "lost", schedule->lost);
	json_number(out, "breaks", schedule->breaks);
}

void sched_latency_json(struct buffer *out, const struct schedule *schedule,
			const latency_rows *rows)
{
	VECTOR_EACH(row, rows) {
		json_open(out, "latency");
		json_text(out, "comm", row->task->name);
		json_optional(out, "pid", row->tasks > 1 ? NO_ID : row->task->pid, NO_ID);
		json_optional(out, "tid", row->tasks > 1 ? NO_ID : row->task->tid, NO_ID);
		json_number(out, "tasks", row->tasks);
		json_number(out, "runtime_ns", row->runtime);
		json_number(out, "switches", row->switches);
		json_number(out, "unknown", row->switches - row->delays);
		json_number(out, "total_delay_ns", row->total);
		time_add(out, "max_delay_ns", row->delays ? row->most : UNKNOWN_TIME);
		time_add(out, "max_start_ns", row->delays ? row->most_start : UNKNOWN_TIME);
		buffer_add_string(out, "}\n");
	}
	totals_open(out, schedule);
	buffer_add_string(out, "}\n");
}

static void switch_add(struct buffer *out, const struct sched_style *style,
		       const struct sched_step *step)
{
	const struct sched_event *event = step->event;
	struct sched_frames frames = { style, event->stack };

	time_add(out, "wait_ns", step->arrival.wait);
	time_add(out, "delay_ns", sched_wakeup_delay(&step->arrival));
	time_add(out, "run_ns", sched_run_time(event));
	json_word(out, "state", (char[]){ event->state, '\0' });
	other_add(out, "next", step->other);
	if (!event->stack)
		return;
	json_literal(out, "stack", "[");
	for (const char *name; (name = sched_frames_next(&frames));) {
		buffer_add_string(out, frames.count > 1 ? "," : "");
		escape_json(out, bytes_of(name));
	}
	buffer_add_char(out, ']');
}

void sched_step_json(struct buffer *out, const struct sched_style *style,
		     const struct sched_step *step)
{
	static const char *const types[] = { [SCHED_SWITCHED] = "switch",
					     [SCHED_WOKE] = "wakeup",
					     [SCHED_MOVED] = "migration",
					     [SCHED_LOST] = "lost" };
	const struct sched_event *event = step->event;

	json_open(out, types[event->kind]);
	json_number(out, "time_ns", event->time);
	json_optional(out, "cpu", event->cpu, NO_ID);
	if (event->kind == SCHED_LOST)
		json_number(out, "count", event->lost);
	else
		task_add(out, step->current);
	if (event->kind == SCHED_SWITCHED)
		switch_add(out, style, step);
	if (event->kind == SCHED_WOKE || event->kind == SCHED_MOVED)
		other_add(out, "target", step->other);
	if (event->kind == SCHED_MOVED) {
		json_number(out, "from_cpu", event->from);
		json_number(out, "to_cpu", event->to);
	}
	buffer_add_string(out, "}\n");
}

static void runs_add(struct buffer *out, const struct run_sum *sum)
{
	json_number(out, "switches", sum->switches);
	json_number(out, "unknown", sum->switches - sum->runs);
	json_number(out, "total_ns", sum->total);
	time_add(out, "min_ns", sum->runs ? sum->least : UNKNOWN_TIME);
	time_add(out, "max_ns", sum->runs ? sum->most : UNKNOWN_TIME);
	buffer_add_string(out, "}\n");
}

void sched_summary_json(struct buffer *out, const struct sched_style *style,
			const struct run_sums *sums)
{
	const struct schedule *schedule = style->schedule;

	VECTOR_EACH(sum, &sums->all) {
		if (!sum->task->tid)
			continue;
		json_open(out, "task");
		task_add(out, sum->task);
		json_optional(out, "parent", sum->task->parent, NO_ID);
		json_flag(out, "ended", sum->task->has_ended);
		json_number(out, "migrations", sum->migrations);
		runs_add(out, sum);
	}
	VECTOR_EACH(sum, &sums->all) {
		if (sum->task->tid)
			continue;
		json_open(out, "idle");
		json_number(out, "cpu", sum->task->cpu);
		runs_add(out, sum);
	}
	totals_open(out, schedule);
	json_number(out, "span_ns", sums->span);
	buffer_add_string(out, "}\n");
}
