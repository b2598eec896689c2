#include "analysis/schedule.h"

#include "base/escape.h"

void schedule_open(struct schedule *schedule, const struct perf_events *events, uint32_t cpu_count,
		   struct tracepoints *tracepoints)
{
	*schedule = (struct schedule){ .first_switch = UINT64_MAX };
	*VECTOR_ADD(&schedule->stacks) = (struct sched_stack){ 0 };
	*VECTOR_ADD(&schedule->aliases) = (struct sched_alias){ 0 };
	VECTOR_EACH(each, events) {
		const struct perf_event *event = *each;
		struct sched_format format = sched_format_of(tracepoints, event);

		/* The same tracepoint twice would make every switch seem to be out of turn. */
		if (!format.point || schedule->has[format.point])
			continue;
		*VECTOR_ADD(&schedule->sources) = (struct sched_source){ event, format };
		schedule->has[format.point] = true;
		/* An event has an id for each CPU that it was opened on. */
		schedule->lacks_cpus |= event->ids.count && event->ids.count < cpu_count;
	}
	if (schedule->lacks_cpus)
		*VECTOR_ADD(&schedule->gaps) = (struct sched_gap){ 0, UINT64_MAX };
}

void schedule_cleanup(struct schedule *schedule)
{
	VECTOR_EACH(id, &schedule->ids)
		free(*id);
	VECTOR_EACH(cpu, &schedule->cpus)
		free(cpu->events.items);
	free(schedule->stacks.items);
	free(schedule->cpus.items);
	free(schedule->elsewhere.items);
	free(schedule->ids.items);
	free(schedule->aliases.items);
	free(schedule->sources.items);
	free(schedule->gaps.items);
	map_cleanup(&schedule->ids_by_tid);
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

static uint32_t alias_new(struct schedule *schedule, struct sched_id *id, const char *name)
{
	*VECTOR_ADD(&schedule->aliases) = (struct sched_alias){ id, name, name ? strlen(name) : 0 };
	return id->alias = schedule->aliases.count - 1;
}

/* For the few bytes of a name, two words that may overlap are far quicker than memcmp(). */
ALWAYS_INLINE bool names_equal(const char *a, const char *b, size_t size)
{
	if (size >= 8 && size <= 16)
		return !memcmp(a, b, 8) && !memcmp(a + size - 8, b + size - 8, 8);
	return !memcmp(a, b, size);
}

/* `name` ends at a NUL, if it has one. */
ALWAYS_INLINE uint32_t alias_of(struct schedule *schedule, struct sched_id *id, struct bytes name)
{
	const struct sched_alias *last = &schedule->aliases.items[id->alias];
	const char *text = name.size ? (const char *)name.data : "";

	if (last->name && last->length < name.size &&
	    names_equal(last->name, text, last->length + 1))
		return id->alias;
	return alias_new(schedule, id,
			 strings_intern(&schedule->names, text, strnlen(text, name.size)));
}

static struct sched_id *id_new(struct schedule *schedule, uint32_t tid)
{
	struct sched_id *id = NEW(struct sched_id);

	*id = (struct sched_id){ tid, NO_ID, schedule->ids.count };
	*VECTOR_ADD(&schedule->ids) = id;
	alias_new(schedule, id, NULL);
	if (tid)
		map_put(&schedule->ids_by_tid, tid, id);
	return id;
}

static struct sched_id *id_of(struct schedule *schedule, uint32_t tid)
{
	return map_get(&schedule->ids_by_tid, tid) ?: id_new(schedule, tid);
}

ALWAYS_INLINE struct sched_id *id_on(struct schedule *schedule, struct sched_cpu *cpu, uint32_t tid)
{
	if (cpu->current && cpu->current->tid == tid)
		return cpu->current;
	if (cpu->sought && cpu->sought->tid == tid)
		return cpu->sought;
	if (tid)
		return cpu->sought = id_of(schedule, tid);
	if (!cpu->idle)
		cpu->idle = id_new(schedule, 0);
	return cpu->idle;
}

/* In long strides at first, since copying costs time and pages that are not yet used do not. */
static void events_grow(sched_events *events)
{
	events->capacity = events->capacity * (events->capacity < 1 << 18 ? 16 : 2) + 8;
	events->items = memory_resize(events->items, events->capacity, sizeof *events->items);
}

/* It is of the time at which the CPU was last seen, and of whoever was on it. */
ALWAYS_INLINE struct sched_event *event_add(struct sched_cpu *cpu, uint32_t number,
					    enum sched_kind kind)
{
	if (cpu->events.count == cpu->events.capacity)
		events_grow(&cpu->events);

	struct sched_event *event = &cpu->events.items[cpu->events.count++];
	*event = (struct sched_event){ cpu->last_seen, .current = cpu->current->alias,
				       .cpu = number, .kind = kind };
	return event;
}

static void run_begin(struct sched_cpu *cpu, struct sched_id *id, uint64_t time, bool is_whole)
{
	cpu->current = id;
	cpu->since = time;
	cpu->charged = 0;
	cpu->is_whole = is_whole;
}

ALWAYS_INLINE struct sched_event *run_end(struct sched_cpu *cpu, uint32_t number,
					  enum sched_kind kind)
{
	struct sched_event *event = event_add(cpu, number, kind);

	event->since = cpu->since;
	event->charged = cpu->charged;
	event->is_whole = cpu->is_whole;
	cpu->current = NULL;
	return event;
}

/* Nothing is known of the CPU from its last event until `time`. */
static void cpu_lose(struct schedule *schedule, uint32_t number, uint64_t time)
{
	struct sched_cpu *cpu = &schedule->cpus.items[number];

	if (cpu->last_seen)
		*VECTOR_ADD(&schedule->gaps) = (struct sched_gap){ cpu->last_seen, time };
	if (cpu->current)
		run_end(cpu, number, SCHED_VANISHED);
}

/* Every event says who was on its CPU, which must be whoever the last switch brought there. */
static void cpu_observe(struct schedule *schedule, struct sched_cpu *cpu,
			const struct perf_record *sample, uint32_t tid)
{
	if (!cpu->current || cpu->current->tid != tid || sample->time < cpu->last_seen) {
		cpu->breaks += cpu->current && cpu->has_switched;
		cpu_lose(schedule, sample->cpu, sample->time);
		run_begin(cpu, id_on(schedule, cpu, tid), sample->time, false);
	}
	cpu->last_seen = sample->time;

	/* Payloads have the ids of the first pid namespace, and all else has the recorder's. */
	if (sample->tid != tid)
		schedule->has_foreign_ids |= sample->tid != NO_ID;
	else if (cpu->current->pid == NO_ID)
		cpu->current->pid = sample->pid;
}

static void switch_add(struct schedule *schedule, struct sched_cpu *cpu, uint32_t number,
		       const struct sched_format *format, const struct sched_payload *payload)
{
	struct sched_id *next = id_on(schedule, cpu, payload->tid);

	alias_of(schedule, cpu->current, payload->current_name);

	struct sched_event *event = run_end(cpu, number, SCHED_SWITCHED);
	event->other = alias_of(schedule, next, payload->name);
	event->state = sched_state_letter(format, payload->state);
	run_begin(cpu, next, event->time, true);

	/* Before the first switch and after the last, the events are being turned on or off. */
	schedule->breaks += cpu->breaks;
	cpu->breaks = 0;
	cpu->has_switched = true;
	schedule->first_switch = MIN(schedule->first_switch, event->time);
	schedule->last_switch = MAX(schedule->last_switch, event->time);
}

/* Something that the task on a CPU does to another. */
static void deed_add(struct schedule *schedule, struct sched_cpu *cpu, uint32_t number,
		     enum sched_point point, const struct sched_payload *payload)
{
	enum sched_kind kind = point == SCHED_RUNTIME	? SCHED_CHARGED
			       : point == SCHED_MIGRATE ? SCHED_MOVED
							: SCHED_WOKE;
	struct sched_event *event = event_add(cpu, number, kind);

	event->other = alias_of(schedule, id_on(schedule, cpu, payload->tid), payload->name);
	event->is_birth = point == SCHED_WAKEUP_NEW;
	if (kind == SCHED_CHARGED) {
		event->charged = payload->runtime;
	} else {
		event->from = payload->cpu;
		event->to = payload->new_cpu;
	}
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
	if (!sched_payload_read(format, sample->sample.raw, &payload)) {
		schedule->damaged++;
		cpu_lose(schedule, sample->cpu, sample->time);
		return false;
	}

	struct sched_cpu *cpu = &schedule->cpus.items[sample->cpu];
	/* A wakeup has both events, and sched_waking is the one that the waker makes. */
	bool is_echo = format->point == SCHED_WAKEUP && schedule->has[SCHED_WAKING];
	cpu_observe(schedule, cpu, sample, payload.current);
	if (format->point == SCHED_SWITCH)
		switch_add(schedule, cpu, sample->cpu, format, &payload);
	else if (format->point == SCHED_RUNTIME && payload.tid == payload.current)
		cpu->charged += payload.runtime;
	else if (!is_echo)
		deed_add(schedule, cpu, sample->cpu, format->point, &payload);
	return format->point == SCHED_SWITCH && payload.current;
}

static void life_add(struct schedule *schedule, const struct perf_record *record,
		     enum sched_kind kind)
{
	if (!record->tid || record->tid == NO_ID)
		return;

	struct sched_id *id = id_of(schedule, record->tid);
	*VECTOR_ADD(&schedule->elsewhere) = (struct sched_event){
		record->time,
		.pid = record->pid,
		.parent = kind == SCHED_FORKED ? record->parent.pid : NO_ID,
		.other = kind == SCHED_NAMED ? alias_of(schedule, id, bytes_of(record->comm))
					     : id->alias,
		.cpu = NO_ID,
		.kind = kind,
	};
}

/* `cpu` may be NO_ID. */
static void loss_add(struct schedule *schedule, uint32_t cpu, uint64_t time, uint64_t count)
{
	bool is_known = cpu < schedule->cpus.count;

	for (uint32_t i = 0; i < schedule->cpus.count; i++)
		if (cpu == i || cpu == NO_ID)
			cpu_lose(schedule, i, time);
	*VECTOR_ADD(is_known ? &schedule->cpus.items[cpu].events : &schedule->elsewhere) =
		(struct sched_event){ time, { count }, .cpu = cpu, .kind = SCHED_LOST };
	schedule->lost += count;
}

/* The kernel's losses name an event. One that a recorder adds as it ends is of no one CPU. */
static bool loss_has_place(const struct perf_record *record)
{
	uint64_t id;

	memcpy(&id, record->header + 1, sizeof id);
	return id && record->time && record->cpu < SCHED_CPUS_MOST;
}

bool schedule_add(struct schedule *schedule, const struct perf_record *record)
{
	if (record->header->type == PERF_RECORD_SAMPLE) {
		const struct sched_format *format = format_of(schedule, record->event);

		schedule->end = MAX(schedule->end, record->time);
		return format && sample_add(schedule, format, record);
	}
	switch (record->header->type) {
	case PERF_RECORD_FORK:
		life_add(schedule, record, SCHED_FORKED);
		break;
	case PERF_RECORD_COMM:
		life_add(schedule, record, SCHED_NAMED);
		break;
	case PERF_RECORD_EXIT:
		life_add(schedule, record, SCHED_EXITED);
		break;
	case PERF_RECORD_LOST:
		if (record->lost && loss_has_place(record))
			loss_add(schedule, record->cpu, record->time, record->lost);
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

void schedule_add_stack(struct schedule *schedule, uint32_t cpu, struct stack stack)
{
	sched_events *events = &schedule->cpus.items[cpu].events;
	uint32_t at = 0;

	for (size_t i = stack.count; i--;) {
		const struct sched_stack longer = { stack.frames[i].place, at };
		at = trie_child(&schedule->stack_identities, at, longer.place->number);
		if (at == schedule->stacks.count)
			*VECTOR_ADD(&schedule->stacks) = longer;
	}
	events->items[events->count - 1].stack = at;
}

static int gap_compare(const void *left, const void *right)
{
	const struct sched_gap *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* Threads from before the recording have no time, and are forked before they are named. */
static int life_compare(const void *left, const void *right)
{
	const struct sched_event *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->other, b->other);
}

void schedule_finish(struct schedule *schedule, bool is_damaged)
{
	/* A ring that was full at the end never told of its loss, but the recorder's total does. */
	uint64_t all = MAX(schedule->lost + schedule->unplaced, schedule->lost_samples);

	for (uint32_t i = 0; is_damaged && i < schedule->cpus.count; i++)
		cpu_lose(schedule, i, UINT64_MAX);
	if (all > schedule->lost)
		loss_add(schedule, NO_ID, schedule->end, all - schedule->lost);
	VECTOR_EACH(cpu, &schedule->cpus)
		if (cpu->current)
			run_end(cpu, cpu - schedule->cpus.items, SCHED_VANISHED);
	schedule->first_switch = MIN(schedule->first_switch, schedule->last_switch);
	VECTOR_SORT(&schedule->gaps, gap_compare);
	VECTOR_SORT(&schedule->elsewhere, life_compare);
}
