#include "analysis/schedule_sums.h"

#include <math.h>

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

static void steps_sum(const struct schedule *schedule, uint32_t cpu, struct latency_row *by_task)
{
	AUTO(sched_walk) struct sched_walk walk = { schedule };

	for (struct sched_step step; sched_walk_next(&walk, &step);) {
		const struct sched_event *event = step.event;
		if (cpu != NO_ID && event->cpu != cpu)
			continue;
		if (event->kind == SCHED_SWITCHED || event->kind == SCHED_VANISHED)
			by_task[event->current->task->number].runtime += event->time - event->since;
		if (event->kind != SCHED_SWITCHED)
			continue;

		struct latency_row *row = &by_task[event->other->task->number];
		uint64_t delay = step.other.delay;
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

latency_rows latency_rows_make(const struct schedule *schedule, const struct latency_wish *wish)
{
	AUTO_FREE struct latency_row *by_task =
		memory_new(schedule->tasks.count + 1, sizeof *by_task);
	AUTO(map) struct map numbers = { 0 };
	latency_rows rows = { 0 };

	steps_sum(schedule, wish->cpu, by_task);
	VECTOR_EACH(each, &schedule->tasks) {
		const struct sched_task *task = *each;
		struct latency_row *own = &by_task[task->number];

		/* Older kernels account for the fair class alone. */
		own->runtime = task->accounted ?: own->runtime;
		own->tasks = 1;
		if (!task->tid || (!own->runtime && !own->switches))
			continue;

		size_t number = map_number(&numbers, wish->by_task ? (uintptr_t)task
								   : (uintptr_t)task->alias->name);
		if (number > rows.count)
			*VECTOR_ADD(&rows) = (struct latency_row){ task };
		row_merge(&rows.items[number - 1], own);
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

struct run_sums run_sums_make(const struct schedule *schedule)
{
	size_t count = schedule->tasks.count;

	return (struct run_sums){ memory_new(count + 1, sizeof(struct run_sum)), count };
}

void run_sums_cleanup(struct run_sums *sums)
{
	free(sums->by_task);
}

struct run_sum *run_sum_of(struct run_sums *sums, const struct sched_task *task)
{
	sums->by_task[task->number].task = task;
	return &sums->by_task[task->number];
}

void run_sum_add(struct run_sum *sum, uint64_t time)
{
	sum->switches++;
	if (time == UNKNOWN_TIME)
		return;
	sum->least = sum->runs++ ? MIN(sum->least, time) : time;
	sum->most = MAX(sum->most, time);
	sum->total += time;

	/* Welford's way, since a sum of squares would lose the small differences. */
	double distance = (double)time - sum->mean;
	sum->mean += distance / (double)sum->runs;
	sum->squares += distance * ((double)time - sum->mean);
}

double run_sum_error(const struct run_sum *sum)
{
	double runs = (double)sum->runs;

	return sum->runs > 1 && sum->total
		       ? 100 * sqrt(sum->squares / (runs - 1) / runs) / sum->mean
		       : 0;
}

static int sum_compare(const void *left, const void *right)
{
	const struct sched_task *a = ((const struct run_sum *)left)->task,
				*b = ((const struct run_sum *)right)->task;

	return COMPARE(a->tid, b->tid) ?: COMPARE(a->number, b->number);
}

void run_sums_sort(struct run_sums *sums)
{
	size_t kept = 0;

	for (size_t i = 0; i < sums->count; i++)
		if (sums->by_task[i].switches)
			sums->by_task[kept++] = sums->by_task[i];
	sums->count = kept;
	qsort(sums->by_task, kept, sizeof *sums->by_task, sum_compare);
}

const struct run_sum *run_sums_idle(const struct run_sums *sums, const struct sched_cpu *cpu)
{
	const struct run_sum key = { cpu->idle };

	return cpu->idle ? bsearch(&key, sums->by_task, sums->count, sizeof key, sum_compare)
			 : NULL;
}
