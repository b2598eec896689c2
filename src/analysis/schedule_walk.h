/*
 * A schedule in time order, with each task followed from CPU to queue to CPU.
 *
 * Only what was seen from end to end is timed. Any task may have run during a gap, so no wait that
 * overlaps one is known.
 */
#pragma once

#include "analysis/schedule.h"

#define UNKNOWN_TIME UINT64_MAX

/* How a task came to be on a CPU. Each time may be UNKNOWN_TIME. */
struct sched_arrival {
	uint64_t wait;			 /* since it last left one; 0 for a new task */
	uint64_t delay;			 /* the part of that for which it could have run */
	bool was_preempted;		 /* and so was not woken */
	const struct sched_event *waker; /* or NULL */
};

enum whereabouts {
	TASK_UNSEEN,
	TASK_RUNNING,
	TASK_PREEMPTED,
	TASK_ASLEEP,
	TASK_WOKEN,
};

struct sched_trail {
	enum whereabouts is;
	uint32_t cpu;			 /* whose queue it is on, if it could run */
	uint64_t left, ready;		 /* or 0 */
	const struct sched_event *waker; /* the last since it came to a CPU, or NULL */
};

/* As it stands at the last step. An id that is used again is another task. */
struct sched_task {
	const char *name; /* interned */
	uint32_t tid;
	uint32_t pid, parent; /* or NO_ID */
	uint32_t cpu;	      /* of an idle task */
	uint32_t number;      /* from 0 up, with no gaps */
	bool has_run, has_ended;
	struct sched_trail trail;
	struct sched_arrival arrival; /* its last */
};

struct sched_step {
	const struct sched_event *event;
	const struct sched_task *current, *other; /* or NULL */
	struct sched_arrival arrival;		  /* that began the run which ends here */
};

struct sched_lane {
	uint64_t time; /* of the next */
	const struct sched_event *next, *end;
};

/* All zeroes may be cleaned up. */
struct sched_walk {
	struct schedule *schedule;
	VECTOR(struct sched_task *) tasks;
	struct sched_task **by_id;
	VECTOR(struct sched_lane) lanes; /* a heap, with the earliest first */
	size_t next_gap;
	uint64_t blind_until;
};

/* The schedule is finished, and is borrowed. */
struct sched_walk sched_walk_of(struct schedule *schedule);
void sched_walk_cleanup(struct sched_walk *walk);

/* Returns false at the end. Tasks live as long as the walk. */
bool sched_walk_next(struct sched_walk *walk, struct sched_step *ret);

static inline bool sched_ends_run(const struct sched_event *event)
{
	return event->kind == SCHED_SWITCHED || event->kind == SCHED_VANISHED;
}

static inline uint64_t sched_run_time(const struct sched_event *event)
{
	return event->is_whole ? event->time - event->since : UNKNOWN_TIME;
}

/* As perf's timehist has it: from a wakeup alone. */
static inline uint64_t sched_wakeup_delay(const struct sched_arrival *arrival)
{
	return arrival->was_preempted ? 0 : arrival->delay;
}
