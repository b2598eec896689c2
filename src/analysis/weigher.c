#include "analysis/weigher.h"

static const struct perf_event *off_cpu_find(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if (perf_event_wall_kind(*event) == WALL_OFF_CPU)
			return *event;
	return NULL;
}

bool events_have_wall_time(const struct perf_events *events)
{
	return perf_events_clock(events) && off_cpu_find(events);
}

bool perf_event_counts_time(const struct perf_event *event)
{
	return attr_is_clock(&event->attr) || !strcmp(event->name, WALL_CLOCK) ||
	       perf_event_wall_kind(event) != WALL_EVENTS;
}

static struct error *wall_open(struct weigher *weigher, const struct perf_events *events)
{
	const struct perf_event *clock = perf_events_clock(events);

	if (!clock || !off_cpu_find(events))
		return error_hint(
			error_new("the recording does not say how long threads waited"),
			"make one with 'sonde profile --wall' or 'sonde record --off-cpu'");
	VECTOR_EACH(each, events) {
		struct perf_event *event = perf_events_add(&weigher->renamed, &(*each)->attr);
		event->name = string_format("%s", *each == clock ? WALL_CLOCK : (*each)->name);
		*VECTOR_ADD(&weigher->wall_kinds) = perf_event_wall_kind(*each);
	}
	weigher->renamed.items[clock->index]->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	weigher->clock = weigher->renamed.items[clock->index];
	return NULL;
}

static struct error *latency_check(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if ((*event)->attr.context_switch)
			return NULL;
	return error_hint(error_new("the recording does not say how many threads were running"),
			  "make one with 'sonde profile' or 'sonde record --latency'");
}

struct error *weigher_open(struct weigher *weigher, enum weighing weighing,
			   const struct perf_events **events)
{
	weigher->weighing = weighing;
	if (weighing == WEIGH_LATENCY)
		return latency_check(*events);
	if (weighing == WEIGH_WALL) {
		TRY(wall_open(weigher, *events));
		*events = &weigher->renamed;
	}
	return NULL;
}

void weigher_cleanup(struct weigher *weigher)
{
	perf_events_cleanup(&weigher->renamed);
	id_list_cleanup(&weigher->wall_kinds);
	map_cleanup(&weigher->running);
}

/* A thread that was running when the recording began is first known by a sample. */
void weigher_follow(struct weigher *weigher, const struct perf_record *record)
{
	uint32_t type = record->header->type;

	if (weigher->weighing != WEIGH_LATENCY || !record->tid || record->tid == NO_ID)
		return;

	bool is_switch = perf_record_is_switch(record);
	if (type == PERF_RECORD_EXIT ||
	    (is_switch && record->header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		map_remove(&weigher->running, record->tid);
	else if (is_switch || (type == PERF_RECORD_SAMPLE && attr_keeps_time(&record->event->attr)))
		map_put(&weigher->running, record->tid, weigher);
}

static enum activity wall_weigh(struct weigher *weigher, struct perf_record *sample,
				const struct place *leaf)
{
	size_t index = sample->event->index;
	enum wall_event kind = weigher->wall_kinds.items[index];

	sample->event = kind == WALL_EVENTS ? weigher->renamed.items[index] : weigher->clock;
	if (index == weigher->clock->index)
		sample->sample.period = sample_nanoseconds(sample);
	if (kind == WALL_OFF_CPU)
		return place_is_virtual(leaf, VIRTUAL_RUNNABLE) ? ACTIVITY_RUNNABLE
								: ACTIVITY_BLOCKED;
	if (kind == WALL_UNSAMPLED)
		return ACTIVITY_UNSAMPLED;
	return kind == WALL_WAKER ? ACTIVITY_WAKING : ACTIVITY_RUNNING;
}

enum activity weigher_weigh(struct weigher *weigher, struct perf_record *sample,
			    const struct place *leaf)
{
	if (weigher->weighing == WEIGH_WALL)
		return wall_weigh(weigher, sample, leaf);
	if (weigher->weighing != WEIGH_LATENCY)
		return ACTIVITY_RUNNING;
	if (perf_event_wall_kind(sample->event) != WALL_EVENTS)
		return ACTIVITY_WAKING;

	/* What the division leaves goes to the next sample, or periods of 1 would all be lost. */
	uint64_t threads = MAX(weigher->running.count, 1);
	uint64_t period = sample->sample.period + weigher->remainder % threads;
	sample->sample.period = period / threads;
	weigher->remainder = period % threads;
	return ACTIVITY_RUNNING;
}
