#include "capture/counting/stopwatch.h"

#include <sys/resource.h>

#include "host/system.h"

static struct count_times reaped_usage(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (struct count_times){ {
		[TOOL_USER] = usage.ru_utime.tv_sec * SECOND + usage.ru_utime.tv_usec * 1000,
		[TOOL_SYSTEM] = usage.ru_stime.tv_sec * SECOND + usage.ru_stime.tv_usec * 1000,
	} };
}

/* Fields 14 to 17 are its own two times, and those of the children that it has reaped. */
static void task_usage_add(struct count_times *times, uint32_t id, bool is_process)
{
	AUTO_FREE char *line = is_process ? system_read("/proc/%u/stat", id)
					  : system_read("/proc/%u/task/%u/stat", id, id);

	for (int field = 14; field <= (is_process ? 17 : 15); field++) {
		uint64_t ticks = 0;
		times->has_usage &= system_stat_field(line, field, &ticks);
		times->of[field % 2 ? TOOL_SYSTEM : TOOL_USER] +=
			ticks * (SECOND / sysconf(_SC_CLK_TCK));
	}
}

static bool target_is_attached(const struct target *target)
{
	return target->pids.count || target->tids.count;
}

static struct count_times attached_usage(const struct target *target)
{
	struct count_times times = { .has_usage = target_is_attached(target) };

	VECTOR_EACH(pid, &target->pids)
		task_usage_add(&times, *pid, true);
	VECTOR_EACH(tid, &target->tids)
		task_usage_add(&times, *tid, false);
	return times;
}

struct stopwatch stopwatch_start(const struct target *target, const struct child *child)
{
	struct stopwatch stopwatch = { target, child, attached_usage(target), reaped_usage() };

	if (!target_is_attached(target) && child->released)
		task_usage_add(&stopwatch.base, child->pid, true);
	stopwatch.base.of[TOOL_DURATION] = clock_now();
	return stopwatch;
}

void stopwatch_read(const struct stopwatch *stopwatch, bool usage, struct count_times *times)
{
	const struct child *child = stopwatch->child;
	struct count_times now = { 0 };

	times->of[TOOL_DURATION] = clock_now() - stopwatch->base.of[TOOL_DURATION];
	if (target_is_attached(stopwatch->target)) {
		now = usage ? attached_usage(stopwatch->target) : now;
	} else if (child->reaped) {
		now = reaped_usage();
		now.has_usage = true;
		for (size_t i = TOOL_USER; i < TOOL_COUNT; i++)
			now.of[i] -= stopwatch->reaped.of[i];
	} else if (child->pid && usage) {
		now.has_usage = true;
		task_usage_add(&now, child->pid, true);
	}
	times->has_usage = now.has_usage;
	for (size_t i = TOOL_USER; i < TOOL_COUNT && now.has_usage; i++)
		times->of[i] = now.of[i] - MIN(now.of[i], stopwatch->base.of[i]);
}
