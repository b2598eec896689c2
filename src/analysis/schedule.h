/*
 * What the scheduler did: who ran where, and who waited for how long.
 *
 * A recording is read whole and then walked, because a loss is only reported when it is over, and
 * by then other CPUs have gone on. A gap is a time for which some CPU's events are missing: it had
 * a loss, or a thread turned up on it that no switch had brought there. Any thread may have run
 * during a gap, so no wait that overlaps one is known.
 *
 * Ids and names are those in the payloads. Names are not escaped. One thread uses a schedule.
 */
#pragma once

#include "analysis/schedule_fields.h"
#include "analysis/trie.h"
#include "base/intern.h"
#include "stack/walk.h"

#define UNKNOWN_TIME UINT64_MAX
#define SCHED_CPUS_MOST 8192

/* An id that is used again is another task. Each CPU has an idle task of its own, with tid 0. */
struct sched_task {
	uint32_t tid;
	uint32_t pid, parent; /* or NO_ID */
	uint32_t number;      /* from 0 up, with no gaps */
	bool has_run, has_ended;
	uint64_t accounted;	   /* run time, as the kernel charged it */
	struct sched_alias *alias; /* its last */
};

/* A task, under one of the names that it had. */
struct sched_alias {
	struct sched_task *task;
	const char *name; /* interned */
	struct sched_alias *earlier;
};

enum sched_kind {
	SCHED_SWITCHED, /* `current` left the CPU to `other` */
	SCHED_WOKE,	/* `current` woke `other` */
	SCHED_MOVED,	/* `current` moved `other` to another CPU's queue */
	SCHED_VANISHED, /* `current` was last seen, before a gap or the end */
	SCHED_LOST,
};

struct sched_event {
	uint64_t time;
	union {
		uint64_t since; /* when `current` was first seen in this run */
		uint64_t lost;
		struct {
			uint32_t from, to; /* CPUs; a wakeup has the first */
		};
	};
	const struct sched_alias *current, *other;
	uint32_t stack; /* of a switch, or 0 */
	uint32_t cpu;	/* NO_ID for a loss that does not say */
	uint8_t kind;
	char state;    /* in which a switch left `current` */
	bool is_whole; /* `since` is the switch that began the run */
	bool is_birth; /* the wakeup is a new task's first */
};

/* Stack 0 is the empty one. Any other is a frame, and the stack of its callers. */
struct sched_stack {
	const struct place *place;
	uint32_t callers;
};

struct sched_gap {
	uint64_t start, end;
};

struct sched_cpu {
	struct sched_task *idle;
	struct sched_task *current; /* or NULL */
	uint64_t since, last_seen;
	bool is_whole;
};

struct sched_source {
	const struct perf_event *event;
	struct sched_format format;
};

/* All zeroes may be cleaned up. */
struct schedule {
	uint32_t accounted_cpu; /* may be set, to charge tasks for that one alone */

	VECTOR(struct sched_event) events;
	VECTOR(struct sched_task *) tasks;
	VECTOR(struct sched_stack) stacks;
	VECTOR(struct sched_cpu) cpus;
	bool has[SCHED_POINTS];
	bool has_foreign_ids; /* it was recorded in a pid namespace, so processes are not known */
	uint64_t first_switch, last_switch;
	uint64_t lost, breaks, damaged; /* events; gaps without a loss; payloads */

	/* The rest is for this folder alone. */
	VECTOR(struct sched_source) sources;
	VECTOR(struct sched_gap) gaps;
	struct map tasks_by_tid;
	struct strings names;
	struct trie stack_identities;
	uint64_t unplaced, lost_samples; /* losses of no one CPU; and perf's own count of all */
	uint64_t end;
};

/* The events and the tracepoints, which may be NULL, are borrowed. */
void schedule_open(struct schedule *schedule, const struct perf_events *events,
		   struct tracepoints *tracepoints);
void schedule_cleanup(struct schedule *schedule);

/* Whether it has a use for the samples of an event. */
bool schedule_reads(const struct schedule *schedule, const struct perf_event *event);

/* To be given every record, in time order. Returns true if it was a task's switch from a CPU. */
bool schedule_add(struct schedule *schedule, const struct perf_record *record);
/* Gives that switch its stack. */
void schedule_add_stack(struct schedule *schedule, struct stack stack);
void schedule_finish(struct schedule *schedule);

/* How a task came to be on a CPU. Each time may be UNKNOWN_TIME. */
struct sched_arrival {
	uint64_t wait;			 /* since it last left one; 0 for a new task */
	uint64_t delay;			 /* the part of that for which it could have run */
	bool was_preempted;		 /* and so was not woken */
	const struct sched_event *waker; /* or NULL */
};

struct sched_step {
	const struct sched_event *event;
	/* For a switch; and the first for a task that vanished. */
	struct sched_arrival current, other;
};

/* Set the schedule, which is finished, and leave the rest zero. */
struct sched_walk {
	const struct schedule *schedule;
	size_t next_event, next_gap;
	uint64_t blind_until;
	struct sched_trail *trails; /* by task */
};

/* In time order, but for tasks that vanished, which come when that is found. False at the end. */
bool sched_walk_next(struct sched_walk *walk, struct sched_step *ret);
void sched_walk_cleanup(struct sched_walk *walk);

static inline uint64_t sched_run_time(const struct sched_event *event)
{
	return event->is_whole ? event->time - event->since : UNKNOWN_TIME;
}

/* As perf's timehist has it: from a wakeup alone. */
static inline uint64_t sched_wakeup_delay(const struct sched_arrival *arrival)
{
	return arrival->was_preempted ? 0 : arrival->delay;
}
