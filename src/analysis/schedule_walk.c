#include "analysis/schedule_walk.h"

static const struct sched_arrival unknown_arrival = { UNKNOWN_TIME, UNKNOWN_TIME };

ALWAYS_INLINE void lane_sink(struct sched_walk *walk, size_t at)
{
	struct sched_lane *lanes = walk->lanes.items;

	for (size_t child; (child = 2 * at + 1) < walk->lanes.count; at = child) {
		child += child + 1 < walk->lanes.count && lanes[child + 1].time < lanes[child].time;
		if (lanes[at].time <= lanes[child].time)
			break;

		struct sched_lane lower = lanes[child];
		lanes[child] = lanes[at];
		lanes[at] = lower;
	}
}

static void lane_add(struct sched_walk *walk, const sched_events *events)
{
	if (events->count)
		*VECTOR_ADD(&walk->lanes) = (struct sched_lane){ events->items->time, events->items,
								 events->items + events->count };
}

static const struct sched_event *event_next(struct sched_walk *walk)
{
	struct sched_lane *first = walk->lanes.items;
	const struct sched_event *event = first->next++;

	if (first->next == first->end)
		*first = walk->lanes.items[--walk->lanes.count];
	else
		first->time = first->next->time;
	lane_sink(walk, 0);
	return event;
}

struct sched_walk sched_walk_of(struct schedule *schedule)
{
	struct sched_walk walk = { schedule };

	walk.by_id = memory_new(schedule->ids.count + 1, sizeof(struct sched_task *));
	lane_add(&walk, &schedule->elsewhere);
	VECTOR_EACH(cpu, &schedule->cpus)
		lane_add(&walk, &cpu->events);
	for (size_t i = walk.lanes.count; i--;)
		lane_sink(&walk, i);
	return walk;
}

void sched_walk_cleanup(struct sched_walk *walk)
{
	VECTOR_EACH(task, &walk->tasks)
		free(*task);
	free(walk->tasks.items);
	free(walk->by_id);
	free(walk->lanes.items);
}

static struct sched_task *task_new(struct sched_walk *walk, const struct sched_id *id, uint32_t cpu)
{
	struct sched_task *task = NEW(struct sched_task);
	AUTO_FREE char *name = id->tid ? string_format(":%u", id->tid) : string_format("swapper");
	bool is_first = !walk->by_id[id->number] && !walk->schedule->has_foreign_ids;

	*task = (struct sched_task){ strings_intern(&walk->schedule->names, name, strlen(name)),
				     id->tid,
				     is_first ? id->pid : NO_ID,
				     NO_ID,
				     cpu,
				     walk->tasks.count };
	return *VECTOR_ADD(&walk->tasks) = walk->by_id[id->number] = task;
}

/* The alias has a name for it only if the event itself gave one. */
ALWAYS_INLINE struct sched_task *task_of(struct sched_walk *walk, const struct sched_event *event,
					 uint32_t alias_number, bool is_named)
{
	const struct sched_alias *alias = &walk->schedule->aliases.items[alias_number];
	struct sched_task *task = walk->by_id[alias->id->number];
	bool is_born =
		alias_number == event->other && (event->is_birth || event->kind == SCHED_FORKED);

	if (!task || (is_born && (task->has_run || task->has_ended)))
		task = task_new(walk, alias->id, event->cpu);
	if (is_named)
		task->name = alias->name;
	return task;
}

static void life_follow(struct sched_walk *walk, const struct sched_event *event)
{
	if (walk->schedule->has_foreign_ids)
		return;

	struct sched_task *task = task_of(walk, event, event->other, event->kind == SCHED_NAMED);
	task->pid = event->pid;
	task->has_ended |= event->kind == SCHED_EXITED;
	if (event->kind == SCHED_FORKED)
		task->parent = event->parent;
}

ALWAYS_INLINE uint64_t time_since(struct sched_walk *walk, uint64_t start, uint64_t now)
{
	const typeof(walk->schedule->gaps) *gaps = &walk->schedule->gaps;

	for (; walk->next_gap < gaps->count && gaps->items[walk->next_gap].start < now;
	     walk->next_gap++)
		walk->blind_until = MAX(walk->blind_until, gaps->items[walk->next_gap].end);
	return start && start >= walk->blind_until && start <= now ? now - start : UNKNOWN_TIME;
}

static void wakeup_follow(struct sched_walk *walk, const struct sched_event *event,
			  struct sched_trail *trail)
{
	/* A task may be woken on its way to sleep. It is then still on a CPU, or on a queue. */
	if (trail->is == TASK_RUNNING) {
		trail->waker = event->cpu == trail->cpu ? NULL : event;
		return;
	}
	if (trail->is == TASK_PREEMPTED &&
	    time_since(walk, trail->left, event->time) != UNKNOWN_TIME)
		return;
	/* One that is woken twice has run in between, where it was not seen. */
	*trail = (struct sched_trail){ TASK_WOKEN, event->from,
				       trail->is == TASK_ASLEEP ? trail->left : 0, event->time,
				       event };
}

static void migration_follow(const struct sched_event *event, struct sched_trail *trail)
{
	if (trail->is == TASK_RUNNING)
		return;
	if (trail->cpu != event->from)
		*trail = (struct sched_trail){ TASK_UNSEEN };
	trail->cpu = event->to;
}

static void arrival_follow(struct sched_walk *walk, const struct sched_event *event,
			   struct sched_task *task)
{
	const struct sched_trail *trail = &task->trail;
	struct sched_arrival *arrival = &task->arrival;
	/* If it was moved without a word, then other things may have happened to it too. */
	bool strayed = walk->schedule->has[SCHED_MIGRATE] && trail->cpu != event->cpu;

	*arrival = unknown_arrival;
	if (!strayed) {
		arrival->delay = time_since(walk, trail->ready, event->time);
		arrival->wait = time_since(walk, trail->left, event->time);
	}
	if (arrival->delay != UNKNOWN_TIME) {
		arrival->was_preempted = trail->is == TASK_PREEMPTED;
		arrival->waker = trail->waker;
		if (trail->waker && trail->waker->is_birth)
			arrival->wait = 0;
	}
	if (!task->tid)
		arrival->delay = 0;
	task->trail = (struct sched_trail){ TASK_RUNNING, event->cpu };
}

/* Returns the arrival that began the run. */
static struct sched_arrival departure_follow(const struct sched_event *event,
					     struct sched_task *task)
{
	struct sched_trail *trail = &task->trail;
	bool is_here = trail->is == TASK_RUNNING && trail->cpu == event->cpu && event->is_whole;
	const struct sched_event *waker = is_here ? trail->waker : NULL;

	task->has_run = true;
	task->has_ended |= event->state == 'X' || event->state == 'Z';
	if (event->kind == SCHED_VANISHED)
		*trail = (struct sched_trail){ TASK_UNSEEN };
	else if (event->state == 'R')
		*trail = (struct sched_trail){ TASK_PREEMPTED, event->cpu, event->time,
					       event->time };
	else /* Another CPU's wakeup may overtake this switch, and counts if no other comes. */
		*trail = (struct sched_trail){ TASK_ASLEEP, event->cpu, event->time,
					       waker ? event->time : 0, waker };
	return is_here ? task->arrival : unknown_arrival;
}

bool sched_walk_next(struct sched_walk *walk, struct sched_step *ret)
{
	const struct sched_event *event;

	for (;; life_follow(walk, event)) {
		if (!walk->lanes.count)
			return false;
		event = event_next(walk);
		if (event->kind < SCHED_FORKED)
			break;
	}

	bool is_switch = event->kind == SCHED_SWITCHED;
	struct sched_task *current =
		event->current ? task_of(walk, event, event->current, is_switch) : NULL;
	struct sched_task *other = event->other ? task_of(walk, event, event->other, true) : NULL;

	ret->event = event;
	ret->current = current;
	ret->other = other;
	if (current && sched_ends_run(event))
		ret->arrival = departure_follow(event, current);
	if (other && is_switch)
		arrival_follow(walk, event, other);
	else if (other && event->kind == SCHED_WOKE)
		wakeup_follow(walk, event, &other->trail);
	else if (other && event->kind == SCHED_MOVED)
		migration_follow(event, &other->trail);
	return true;
}
