/* What counters came to: a table with a row for each CPU or thread, and a column for each event. */
#pragma once

#include "abi/perf_event.h"

/* Times that sonde takes itself, written as events. The kernel has no such type. */
#define PERF_TYPE_TOOL (UINT32_MAX - 1)

enum tool_event {
	TOOL_DURATION,
	TOOL_USER,
	TOOL_SYSTEM,
	TOOL_COUNT,
};

enum count_kind {
	COUNT_ABSENT, /* the event does not count in that place, as an uncore's on most CPUs */
	COUNT_UNSUPPORTED,
	COUNT_OPEN,
};

struct count {
	uint64_t value; /* as the kernel gave it, unscaled */
	/* Nanoseconds: it was switched on; its task ran meanwhile; and it had a counter then. */
	uint64_t watched, enabled, running;
	enum count_kind kind;
};

struct count_place {
	uint32_t socket, die, core, node, cpu;
	uint32_t tid;	  /* 0 for a CPU */
	uint32_t sharers; /* other threads, whose counts cannot be told from this one's */
	char name[16];
};

struct count_times {
	uint64_t of[TOOL_COUNT];
	bool has_usage; /* the user and system times are known */
};

/* All zeroes is an empty table. Places are only ever added. */
struct counts {
	const struct perf_events *events; /* borrowed */
	VECTOR(struct count_place) places;
	VECTOR(struct count) cells;
	struct count_times times;
};

static inline struct count *counts_at(const struct counts *counts, size_t place, size_t event)
{
	return &counts->cells.items[place * counts->events->count + event];
}

/* A task that never ran has counted zero. One that ran without a counter has not counted. */
static inline bool count_was_made(const struct count *count)
{
	return count->kind == COUNT_OPEN && count->watched && (count->running || !count->enabled);
}

static inline bool event_is(const struct perf_event *event, uint32_t type, uint64_t config)
{
	return event->attr.type == type && event->attr.config == config;
}

static inline bool event_is_clock(const struct perf_event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

static inline bool event_is_of_cpu(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE ||
	       event->attr.type == PERF_TYPE_RAW;
}

void count_add(struct count *sum, const struct count *more);
void count_subtract(struct count *count, const struct count *part);

/* Returns its index. Its counts are absent. */
size_t counts_add_place(struct counts *counts, struct count_place place);

/* What has been counted since `before`, which then becomes a copy of `now`. */
struct counts counts_advance(struct counts *before, const struct counts *now);
void counts_cleanup(struct counts *counts);
