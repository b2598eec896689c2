/*
 * Wall time in perf.data, as docs/files.md describes it.
 *
 * Beside the samples of a clock there are three more events. Each sample stands for the `period`
 * nanoseconds of a thread's life that end at its time, and starts with a virtual frame that says
 * how they were spent.
 */
#pragma once

#include <string.h>

#include "abi/perf_record.h"

enum wall_event {
	WALL_OFF_CPU,	/* its weight counts the waits that it sums */
	WALL_WAKER,	/* the thread that ended the wait of the next sample, and its stack */
	WALL_UNSAMPLED, /* time on a CPU that the clock's samples do not account for */
	WALL_EVENTS,
};

/* The first is the name that perf's own --off-cpu gives. */
static const char *const wall_event_names[WALL_EVENTS] = { "offcpu-time", "offcpu-waker",
							   "unsampled-time" };

/* WALL_EVENTS for any other. */
static inline enum wall_event perf_event_wall_kind(const struct perf_event *event)
{
	enum wall_event kind = 0;

	while (kind < WALL_EVENTS && !(event->name && !strcmp(event->name, wall_event_names[kind])))
		kind++;
	return kind;
}

static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Whether each of its samples stands for a known time on a CPU. */
static inline bool attr_keeps_time(const struct perf_event_attr *attr)
{
	return attr_is_clock(attr) ||
	       (attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
		attr->freq && attr->sample_freq);
}

/* The nanoseconds on a CPU from one such sample to the next; 0 for any other event. */
static inline uint64_t attr_interval(const struct perf_event_attr *attr)
{
	if (!attr_keeps_time(attr) || !attr->sample_period)
		return 0;
	return attr->freq ? 1000 * MILLISECOND / attr->sample_freq : attr->sample_period;
}

/* The first event that keeps time, or NULL. */
static inline const struct perf_event *perf_events_clock(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if (attr_keeps_time(&(*event)->attr))
			return *event;
	return NULL;
}

/* For such an event. */
static inline uint64_t sample_nanoseconds(const struct perf_record *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	return attr_is_clock(attr) ? sample->sample.period : attr_interval(attr);
}
