/* Follows each task from CPU to queue to CPU, and times only what it has seen from end to end. */
#include "analysis/schedule.h"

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
	bool is_new;			 /* it has never run */
	const struct sched_event *waker; /* the last since it came to a CPU, or NULL */
	struct sched_arrival arrival;	 /* if it is running */
};

static const struct sched_arrival unknown_arrival = { UNKNOWN_TIME, UNKNOWN_TIME };

static struct sched_trail *trail_of(const struct sched_walk *walk, const struct sched_alias *alias)
{
	return &walk->trails[alias->task->number];
}

static uint64_t time_since(const struct sched_walk *walk, uint64_t start, uint64_t now)
{
	return start && start >= walk->blind_until && start <= now ? now - start : UNKNOWN_TIME;
}

static void wakeup_follow(struct sched_walk *walk, const struct sched_event *event)
{
	struct sched_trail *trail = trail_of(walk, event->other);

	/* A task may be woken on its way to sleep. It is then still on a CPU, or on a queue. */
	if (trail->is == TASK_RUNNING) {
		trail->waker = event->cpu == trail->cpu ? NULL : event;
		return;
	}
	if (trail->is == TASK_PREEMPTED &&
	    time_since(walk, trail->left, event->time) != UNKNOWN_TIME)
		return;
	/* One that is woken twice has run in between, where it was not seen. */
	*trail = (struct sched_trail){
		TASK_WOKEN,  event->from,     trail->is == TASK_ASLEEP ? trail->left : 0,
		event->time, event->is_birth, event
	};
}

static void migration_follow(struct sched_walk *walk, const struct sched_event *event)
{
	struct sched_trail *trail = trail_of(walk, event->other);

	if (trail->is == TASK_RUNNING)
		return;
	if (trail->cpu != event->from)
		*trail = (struct sched_trail){ TASK_UNSEEN };
	trail->cpu = event->to;
}

static struct sched_arrival arrival_follow(struct sched_walk *walk, const struct sched_event *event)
{
	struct sched_trail *trail = trail_of(walk, event->other);
	struct sched_arrival arrival = unknown_arrival;
	/* If it was moved without a word, then there are CPUs that were not recorded. */
	bool strayed = walk->schedule->has[SCHED_MIGRATE] && trail->cpu != event->cpu;

	if (!strayed && trail->is != TASK_RUNNING) {
		arrival.delay = time_since(walk, trail->ready, event->time);
		arrival.wait = time_since(walk, trail->left, event->time);
	}
	if (arrival.delay != UNKNOWN_TIME) {
		arrival.was_preempted = trail->is == TASK_PREEMPTED;
		arrival.waker = trail->waker;
		arrival.wait = trail->is_new ? 0 : arrival.wait;
	}
	if (!event->other->task->tid)
		arrival.delay = 0;
	*trail = (struct sched_trail){ TASK_RUNNING, event->cpu, .arrival = arrival };
	return arrival;
}

static struct sched_arrival departure_follow(struct sched_walk *walk,
					     const struct sched_event *event)
{
	struct sched_trail *trail = trail_of(walk, event->current);
	bool is_here = trail->is == TASK_RUNNING && trail->cpu == event->cpu;
	struct sched_arrival arrival =
		is_here && event->is_whole ? trail->arrival : unknown_arrival;
	const struct sched_event *waker = is_here && event->is_whole ? trail->waker : NULL;

	if (event->kind == SCHED_VANISHED) {
		if (is_here)
			*trail = (struct sched_trail){ TASK_UNSEEN };
	} else if (event->state == 'R') {
		*trail = (struct sched_trail){ TASK_PREEMPTED, event->cpu, event->time,
					       event->time };
	} else {
		/* Another CPU's wakeup may overtake this switch. If no other comes, it was that
		 * one. */
		*trail = (struct sched_trail){ TASK_ASLEEP, event->cpu, event->time,
					       waker ? event->time : 0, .waker = waker };
	}
	return arrival;
}

bool sched_walk_next(struct sched_walk *walk, struct sched_step *ret)
{
	const struct schedule *schedule = walk->schedule;

	if (walk->next_event == schedule->events.count)
		return false;
	if (!walk->trails)
		walk->trails = memory_new(schedule->tasks.count + 1, sizeof *walk->trails);

	const struct sched_event *event = &schedule->events.items[walk->next_event++];
	for (; walk->next_gap < schedule->gaps.count; walk->next_gap++) {
		const struct sched_gap *gap = &schedule->gaps.items[walk->next_gap];
		if (gap->start >= event->time)
			break;
		walk->blind_until = MAX(walk->blind_until, gap->end);
	}

	ret->event = event;
	if (event->kind == SCHED_SWITCHED || event->kind == SCHED_VANISHED)
		ret->current = departure_follow(walk, event);
	if (event->kind == SCHED_SWITCHED)
		ret->other = arrival_follow(walk, event);
	else if (event->kind == SCHED_WOKE)
		wakeup_follow(walk, event);
	else if (event->kind == SCHED_MOVED)
		migration_follow(walk, event);
	return true;
}

void sched_walk_cleanup(struct sched_walk *walk)
{
	free(walk->trails);
}
