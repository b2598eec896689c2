#include "analysis/schedule_sums.h"

static void row_merge(struct latency_row *row, const struct latency_row *more)
{
	if (more->delays && (!row->delays || more->most > row->most)) {
		row->most = more->most;
		row->most_start = more->most_start;
	}
	row->tasks += more->tasks;
	row->runtime += more->runtime;
	row->switches += more->switches;
	row->delays += more->delays;
	row->total += more->total;
}

ALWAYS_INLINE struct latency_row *row_of(latency_rows *by_task, const struct sched_task *task)
{
	while (by_task->count <= task->number)
		*VECTOR_ADD(by_task) = (struct latency_row){ .tasks = 1 };
	by_task->items[task->number].task = task;
	return &by_task->items[task->number];
}

static void steps_sum(struct sched_walk *walk, uint32_t cpu, latency_rows *by_task)
{
	for (struct sched_step step; sched_walk_next(walk, &step);) {
		const struct sched_event *event = step.event;
		if (cpu != NO_ID && event->cpu != cpu)
			continue;
		if (event->kind == SCHED_CHARGED)
			row_of(by_task, step.other)->charged += event->charged;
		if (sched_ends_run(event)) {
			struct latency_row *row = row_of(by_task, step.current);
			row->runtime += event->time - event->since;
			row->charged += event->charged;
		}
		if (event->kind != SCHED_SWITCHED)
			continue;

		struct latency_row *row = row_of(by_task, step.other);
		uint64_t delay = step.other->arrival.delay;
		row->switches++;
		if (delay != UNKNOWN_TIME)
			row_merge(row, &(struct latency_row){ .delays = 1,
							      .total = delay,
							      .most = delay,
							      .most_start = event->time - delay });
	}
}

static uint64_t row_key(const struct latency_row *row, enum latency_key key)
{
	const uint64_t values[LATENCY_KEYS] = {
		[LATENCY_AVERAGE] = row->delays ? latency_average(row) : 0,
		[LATENCY_MOST] = row->most,
		[LATENCY_SWITCHES] = row->switches,
		[LATENCY_RUNTIME] = row->runtime,
		[LATENCY_TID] = row->task->tid,
	};

	return values[key];
}

static int row_compare(const void *left, const void *right, void *keys)
{
	const struct latency_row *a = left, *b = right;
	int order = 0;

	VECTOR_EACH(key, (const id_list *)keys)
		order = order ?: COMPARE(row_key(b, *key), row_key(a, *key));
	for (enum latency_key key = 0; key < LATENCY_KEYS; key++)
		order = order ?: COMPARE(row_key(b, key), row_key(a, key));
	return order ?: COMPARE(a->task->number, b->task->number);
}

latency_rows latency_rows_make(struct sched_walk *walk, const struct latency_wish *wish)
{
	AUTO(latency_rows) latency_rows by_task = { 0 };
	AUTO(map) struct map numbers = { 0 };
	latency_rows rows = { 0 };

	steps_sum(walk, wish->cpu, &by_task);
	VECTOR_EACH(own, &by_task) {
		const struct sched_task *task = own->task;

		/* Older kernels account for the fair class alone. */
		own->runtime = own->charged ?: own->runtime;
		if (!task || !task->tid)
			continue;

		size_t number = map_number(&numbers,
					   wish->by_task ? (uintptr_t)task : (uintptr_t)task->name);
		if (number <= rows.count && rows.items)
			row_merge(&rows.items[number - 1], own);
		else
			*VECTOR_ADD(&rows) = *own;
	}
	if (rows.count)
		qsort_r(rows.items, rows.count, sizeof *rows.items, row_compare,
			(void *)&wish->keys);
	return rows;
}

void latency_rows_cleanup(latency_rows *rows)
{
	free(rows->items);
}

void run_sums_cleanup(struct run_sums *sums)
{
	free(sums->all.items);
}

struct run_sum *run_sum_of(struct run_sums *sums, const struct sched_task *task)
{
	while (sums->all.count <= task->number)
		*VECTOR_ADD(&sums->all) = (struct run_sum){ 0 };
	sums->all.items[task->number].task = task;
	return &sums->all.items[task->number];
}

void run_sum_add(struct run_sum *sum, uint64_t time)
{
	sum->switches++;
	if (time == UNKNOWN_TIME)
		return;
	sum->least = sum->runs++ ? MIN(sum->least, time) : time;
	sum->most = MAX(sum->most, time);
	sum->total += time;
	average_add(&sum->average, time);
}

static int sum_compare(const void *left, const void *right)
{
	const struct sched_task *a = ((const struct run_sum *)left)->task,
				*b = ((const struct run_sum *)right)->task;

	if (!a->tid && !b->tid)
		return COMPARE(a->cpu, b->cpu);
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->number, b->number);
}

void run_sums_sort(struct run_sums *sums)
{
	size_t kept = 0;

	VECTOR_EACH(sum, &sums->all)
		if (sum->switches)
			sums->all.items[kept++] = *sum;
	sums->all.count = kept;
	VECTOR_SORT(&sums->all, sum_compare);
}
