#include "analysis/schedule.h"

#include "base/escape.h"

void schedule_open(struct schedule *schedule, const struct perf_events *events,
		   struct tracepoints *tracepoints)
{
	*schedule = (struct schedule){ .accounted_cpu = NO_ID };
	*VECTOR_ADD(&schedule->stacks) = (struct sched_stack){ 0 };
	VECTOR_EACH(event, events) {
		struct sched_format format = sched_format_of(tracepoints, *event);
		/* The same tracepoint twice would make every switch seem to be out of turn. */
		if (format.point && !schedule->has[format.point])
			*VECTOR_ADD(&schedule->sources) = (struct sched_source){ *event, format };
		schedule->has[format.point] = true;
	}
}

void schedule_cleanup(struct schedule *schedule)
{
	VECTOR_EACH(task, &schedule->tasks) {
		for (struct sched_alias *alias = (*task)->alias, *next; alias; alias = next) {
			next = alias->earlier;
			free(alias);
		}
		free(*task);
	}
	free(schedule->events.items);
	free(schedule->tasks.items);
	free(schedule->stacks.items);
	free(schedule->cpus.items);
	free(schedule->sources.items);
	free(schedule->gaps.items);
	map_cleanup(&schedule->tasks_by_tid);
	strings_cleanup(&schedule->names);
	trie_cleanup(&schedule->stack_identities);
}

static const struct sched_format *format_of(const struct schedule *schedule,
					    const struct perf_event *event)
{
	VECTOR_EACH(source, &schedule->sources)
		if (source->event == event)
			return &source->format;
	return NULL;
}

bool schedule_reads(const struct schedule *schedule, const struct perf_event *event)
{
	return format_of(schedule, event);
}

/* `name` ends at a NUL, if it has one. */
static const struct sched_alias *task_name(struct schedule *schedule, struct sched_task *task,
					   struct bytes name)
{
	const char *text = name.size ? (const char *)name.data : "";
	size_t length = strnlen(text, name.size);
	struct sched_alias *last = task->alias;

	if (last && !strncmp(last->name, text, length) && !last->name[length])
		return last;
	task->alias = NEW(struct sched_alias);
	*task->alias =
		(struct sched_alias){ task, strings_intern(&schedule->names, text, length), last };
	return task->alias;
}

static struct sched_task *task_new(struct schedule *schedule, uint32_t tid)
{
	struct sched_task *task = NEW(struct sched_task);
	AUTO_FREE char *name = tid ? string_format(":%u", tid) : string_format("swapper");

	*task = (struct sched_task){ tid, tid ? NO_ID : 0, NO_ID, schedule->tasks.count };
	*VECTOR_ADD(&schedule->tasks) = task;
	task_name(schedule, task, bytes_of(name));
	if (tid)
		map_put(&schedule->tasks_by_tid, tid, task);
	return task;
}

static struct sched_task *task_of(struct schedule *schedule, uint32_t tid)
{
	return map_get(&schedule->tasks_by_tid, tid) ?: task_new(schedule, tid);
}

static struct sched_task *task_born(struct schedule *schedule, uint32_t tid)
{
	struct sched_task *task = task_of(schedule, tid);

	return task->has_run || task->has_ended ? task_new(schedule, tid) : task;
}

static struct sched_task *task_on(struct schedule *schedule, struct sched_cpu *cpu, uint32_t tid)
{
	if (cpu->current && cpu->current->tid == tid)
		return cpu->current;
	if (!tid && !cpu->idle)
		cpu->idle = task_new(schedule, 0);
	return tid ? task_of(schedule, tid) : cpu->idle;
}

static void run_abandon(struct schedule *schedule, struct sched_cpu *cpu)
{
	if (cpu->current)
		*VECTOR_ADD(&schedule->events) = (struct sched_event){
			cpu->last_seen,		{ cpu->since },
			cpu->current->alias,	.cpu = cpu - schedule->cpus.items,
			.kind = SCHED_VANISHED, .is_whole = cpu->is_whole,
		};
	cpu->current = NULL;
}

/* Nothing is known of the CPU from its last event until `time`. */
static void cpu_lose(struct schedule *schedule, struct sched_cpu *cpu, uint64_t time)
{
	if (cpu->last_seen)
		*VECTOR_ADD(&schedule->gaps) = (struct sched_gap){ cpu->last_seen, time };
	run_abandon(schedule, cpu);
}

/* Every event says who was on its CPU, which must be whoever the last switch brought there. */
static void cpu_observe(struct schedule *schedule, struct sched_cpu *cpu, struct sched_task *task,
			uint64_t time)
{
	if (cpu->current != task || time < cpu->last_seen) {
		schedule->breaks += cpu->current != NULL;
		cpu_lose(schedule, cpu, time);
		*cpu = (struct sched_cpu){ cpu->idle, task, time };
	}
	cpu->last_seen = time;
	task->has_run = true;
}

static void loss_add(struct schedule *schedule, uint32_t cpu, uint64_t time, uint64_t count)
{
	for (size_t i = 0; i < schedule->cpus.count; i++)
		if (cpu == i || cpu == NO_ID)
			cpu_lose(schedule, &schedule->cpus.items[i], time);
	*VECTOR_ADD(&schedule->events) =
		(struct sched_event){ time, { count }, .cpu = cpu, .kind = SCHED_LOST };
	schedule->lost += count;
}

/* Payloads have the ids of the first pid namespace, and all else has the recorder's. */
static void ids_check(struct schedule *schedule, const struct perf_record *sample,
		      const struct sched_payload *payload)
{
	if (sample->tid == payload->current || sample->tid == NO_ID || schedule->has_foreign_ids)
		return;
	schedule->has_foreign_ids = true;
	map_cleanup(&schedule->tasks_by_tid);
	schedule->tasks_by_tid = (struct map){ 0 };
	VECTOR_EACH(task, &schedule->tasks)
		if ((*task)->has_run && (*task)->tid)
			map_put(&schedule->tasks_by_tid, (*task)->tid, *task);
}

static void switch_add(struct schedule *schedule, struct sched_cpu *cpu, struct sched_event event)
{
	event.kind = SCHED_SWITCHED;
	event.since = cpu->since;
	event.is_whole = cpu->is_whole;
	*VECTOR_ADD(&schedule->events) = event;

	cpu->current->has_ended |= event.state == 'X' || event.state == 'Z';
	*cpu = (struct sched_cpu){ cpu->idle, event.other->task, event.time, event.time, true };
	schedule->first_switch = schedule->first_switch ?: event.time;
	schedule->last_switch = MAX(schedule->last_switch, event.time);
}

static bool sample_add(struct schedule *schedule, const struct sched_format *format,
		       const struct perf_record *sample)
{
	struct sched_payload payload = { 0 };

	if (sample->cpu >= SCHED_CPUS_MOST) {
		schedule->damaged++;
		return false;
	}
	while (schedule->cpus.count <= sample->cpu)
		*VECTOR_ADD(&schedule->cpus) = (struct sched_cpu){ 0 };

	struct sched_cpu *cpu = &schedule->cpus.items[sample->cpu];
	if (!sched_payload_read(format, sample->sample.raw, &payload)) {
		schedule->damaged++;
		cpu_lose(schedule, cpu, sample->time);
		return false;
	}
	ids_check(schedule, sample, &payload);

	struct sched_task *current = task_on(schedule, cpu, payload.current);
	cpu_observe(schedule, cpu, current, sample->time);
	if (sample->tid == current->tid && !schedule->has_foreign_ids)
		current->pid = sample->pid;

	bool is_birth = format->point == SCHED_WAKEUP_NEW && payload.tid;
	struct sched_task *other =
		is_birth ? task_born(schedule, payload.tid) : task_on(schedule, cpu, payload.tid);
	struct sched_event event = { sample->time,
				     .other = task_name(schedule, other, payload.name),
				     .cpu = sample->cpu, .is_birth = is_birth };
	event.current = current->alias;

	switch (format->point) {
	case SCHED_SWITCH:
		event.current = task_name(schedule, current, payload.current_name);
		event.state = sched_state_letter(format, payload.state);
		switch_add(schedule, cpu, event);
		return current->tid;
	case SCHED_RUNTIME:
		if (schedule->accounted_cpu == NO_ID || schedule->accounted_cpu == sample->cpu)
			other->accounted += payload.runtime;
		return false;
	default:
		/* Each wakeup has both, and sched_waking is the one that the waker makes. */
		if (format->point == SCHED_WAKEUP && schedule->has[SCHED_WAKING])
			return false;
		event.kind = format->point == SCHED_MIGRATE ? SCHED_MOVED : SCHED_WOKE;
		event.from = payload.cpu;
		event.to = payload.new_cpu;
		*VECTOR_ADD(&schedule->events) = event;
		return false;
	}
}

static void life_follow(struct schedule *schedule, const struct perf_record *record)
{
	uint32_t type = record->header->type;

	if (schedule->has_foreign_ids || !record->tid || record->tid == NO_ID)
		return;

	struct sched_task *task =
		(type == PERF_RECORD_FORK ? task_born : task_of)(schedule, record->tid);
	task->pid = record->pid;
	if (type == PERF_RECORD_COMM)
		task_name(schedule, task, bytes_of(record->comm));
	else if (type == PERF_RECORD_FORK)
		task->parent = record->parent.pid;
	else
		task->has_ended = true;
}

/* The kernel's losses name an event. One that a recorder adds as it ends is of no one CPU. */
static uint32_t loss_cpu(const struct perf_record *record)
{
	uint64_t id;

	memcpy(&id, record->header + 1, sizeof id);
	return id ? record->cpu : NO_ID;
}

bool schedule_add(struct schedule *schedule, const struct perf_record *record)
{
	const struct sched_format *format;

	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		schedule->end = MAX(schedule->end, record->time);
		format = format_of(schedule, record->event);
		return format && sample_add(schedule, format, record);
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		life_follow(schedule, record);
		break;
	case PERF_RECORD_LOST:
		if (record->lost && loss_cpu(record) != NO_ID)
			loss_add(schedule, record->cpu, MAX(record->time, schedule->end),
				 record->lost);
		else
			schedule->unplaced += record->lost;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		schedule->lost_samples += record->lost;
		break;
	default:
		break;
	}
	return false;
}

void schedule_add_stack(struct schedule *schedule, struct stack stack)
{
	uint32_t at = 0;

	for (size_t i = stack.count; i--;) {
		const struct sched_stack longer = { stack.frames[i].place, at };
		at = trie_child(&schedule->stack_identities, at, longer.place->number);
		if (at == schedule->stacks.count)
			*VECTOR_ADD(&schedule->stacks) = longer;
	}
	schedule->events.items[schedule->events.count - 1].stack = at;
}

static int gap_compare(const void *left, const void *right)
{
	const struct sched_gap *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

void schedule_finish(struct schedule *schedule)
{
	/* A ring that was full at the end never told of its loss, but the recorder's total does. */
	uint64_t untold =
		MAX(schedule->lost + schedule->unplaced, schedule->lost_samples) - schedule->lost;

	if (untold)
		loss_add(schedule, NO_ID, schedule->end, untold);
	VECTOR_EACH(cpu, &schedule->cpus)
		run_abandon(schedule, cpu);
	VECTOR_SORT(&schedule->gaps, gap_compare);
}
