#include "capture/sampling/counters.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "capture/cgroup.h"
#include "capture/proc.h"
#include "host/system.h"

#define SPARE_FILES 32
/* A process that starts threads all the time always has new ones, but by now most inherit. */
#define MOST_PASSES 6

static bool list_allows(const id_list *cpus, uint32_t cpu)
{
	return !cpus->count || id_list_has(cpus, cpu);
}

static void counters_truncate(struct counters *counters, size_t count)
{
	while (counters->all.count > count)
		close(counters->all.items[--counters->all.count].fd);
}

/* The tracker's records pass for the first event's. */
static struct error *counter_add(struct counters *counters, struct counter counter, int group)
{
	const struct target *target = counters->target;
	struct perf_event *event = counter.event;
	bool tracks = event == counters->tracker;
	AUTO_CLOSE int cgroup = -1;
	uint64_t id;

	if (!tracks && event->index < target->cgroups.count && *target->cgroups.items[event->index])
		TRY(cgroup_open(target->cgroups.items[event->index], &cgroup));

	bool is_first = true;
	for (size_t i = 0; i < counters->all.count && is_first; i++)
		is_first = counters->all.items[i].event != event;
	TRY(counter_open(&counter, group, cgroup, is_first ? &counters->concessions : NULL));
	*VECTOR_ADD(&counters->all) = counter;
	if (ioctl(counter.fd, PERF_EVENT_IOC_ID, &id))
		return error_errno("cannot identify %s", event->name);
	if (!tracks || event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		perf_events_add_id(counters->events, tracks ? counters->events->items[0] : event,
				   id);
	return counters->opened(counters->context, &counter);
}

/* This member and those after it go alone. */
static void group_split(struct counters *counters, const struct perf_event *member)
{
	struct perf_event *leader = counters->events->items[member->leader];

	if (member->index == leader->index + 1)
		free(TAKE(leader->group));
	for (size_t i = member->index; i < counters->events->count; i++) {
		struct perf_event *event = counters->events->items[i];
		if (event->leader != leader->index)
			break;
		event->leader = i;
		event->attr.disabled = true;
		event->attr.enable_on_exec = leader->attr.enable_on_exec;
	}
	counters->concessions.grouping = true;
}

static struct error *cpu_open(struct counters *counters, pid_t tid, uint32_t cpu)
{
	int group = -1;

	if (counters->tracker)
		TRY(counter_add(counters, (struct counter){ counters->tracker, cpu, tid }, -1));
	if (!list_allows(&counters->target->cpus, cpu))
		return NULL;
	VECTOR_EACH(each, counters->events) {
		struct counter counter = { *each, cpu, tid };
		const struct perf_event *event = *each;
		if (event->leader == event->index)
			group = -1;
		if (event->terms.aux && counters->target->per_thread)
			counter.cpu = UINT32_MAX; /* any, so it is opened once */
		if (counter.cpu != cpu ? cpu != counters->online->items[0]
				       : !list_allows(&event->terms.cpus, cpu))
			continue;

		struct error *error = counter_add(counters, counter, group);
		if (error && error->cause == EINVAL && group >= 0 && event->terms.weak_group &&
		    !event->ids.count) {
			error_free(error);
			group_split(counters, event);
			error = counter_add(counters, counter, -1);
		}
		TRY(error);
		if (event->leader == event->index)
			group = counters->all.items[counters->all.count - 1].fd;
	}
	return NULL;
}

/* All of its counters, or none. */
static struct error *thread_open(struct counters *counters, pid_t tid)
{
	size_t before = counters->all.count;
	struct error *error = NULL;

	for (size_t i = 0; i < counters->online->count && !error; i++)
		error = cpu_open(counters, tid, counters->online->items[i]);
	if (error)
		counters_truncate(counters, before);
	return error;
}

static struct error *files_allow(const struct counters *counters, size_t threads)
{
	size_t cpus = counters->online->count;
	size_t each = cpus + (counters->target->cpus.count ?: cpus) * counters->events->count;

	return system_allow_files(counters->all.count + threads * each + 2 * cpus + SPARE_FILES);
}

/* A thread may end at any time. Of a user's threads, some may be out of reach. */
static struct error *thread_attach(struct counters *counters, uint32_t tid)
{
	AUTO(error) struct error *error = thread_open(counters, (pid_t)tid);

	/* A running thread can swap counters with its child, and then a group will not form. */
	for (int tries = 0; error && error->cause == EINVAL && tries < 3; tries++) {
		error_free(error);
		error = thread_open(counters, (pid_t)tid);
	}
	/* A thread can have one hardware trace, and this one has inherited it. */
	if (error && error->cause == EBUSY && counters->may_double && !counters->target->no_inherit)
		return NULL;
	if (error && error->cause == EACCES && counters->target->by_user)
		counters->concessions.threads++;
	else if (error && error->cause != ESRCH)
		return TAKE(error);
	return NULL;
}

static void user_processes_add(struct counters *counters, struct map *known)
{
	AUTO(id_list) id_list pids = proc_processes();

	VECTOR_EACH(pid, &pids) {
		AUTO_FREE char *status = system_read("/proc/%u/status", *pid);
		if (status && proc_number(status, "Uid") == counters->target->uid &&
		    *pid != (uint32_t)getpid() && !map_get(known, *pid))
			*VECTOR_ADD(&counters->processes) = *pid;
	}
}

/* The threads that no earlier pass has met. */
static id_list threads_find(struct counters *counters, struct map *known)
{
	id_list found = { 0 };

	if (counters->target->by_user)
		user_processes_add(counters, known);
	VECTOR_EACH(pid, &counters->processes) {
		AUTO(id_list) id_list tids = proc_threads_twice(*pid);
		VECTOR_EACH(tid, &tids)
			if (!map_put(known, *tid, counters))
				*VECTOR_ADD(&found) = *tid;
	}
	VECTOR_EACH(tid, &counters->target->tids)
		if (!map_put(known, *tid, counters))
			*VECTOR_ADD(&found) = *tid;
	return found;
}

/* Adds the process of each id. As with perf, -p may be given any of a process's threads. */
static struct error *processes_add(struct counters *counters, const id_list *ids, const char *kind)
{
	VECTOR_EACH(id, ids) {
		AUTO_FREE char *status = system_read("/proc/%u/status", *id);
		if (!status && errno == EMFILE)
			return error_errno("cannot look at %s %u", kind, *id);
		if (!status)
			return error_new("there is no running %s %u", kind, *id);

		uint32_t pid = proc_number(status, "Tgid");
		if (!id_list_has(&counters->processes, pid))
			*VECTOR_ADD(&counters->processes) = pid;
	}
	return NULL;
}

/* A thread that has not been reached may start another, so passes go on until one finds none. */
static struct error *target_attach(struct counters *counters)
{
	const struct target *target = counters->target;
	AUTO(map) struct map known = { 0 };

	TRY(processes_add(counters, &target->pids, "process"));
	for (int pass = 0;; pass++) {
		AUTO(id_list) id_list tids = threads_find(counters, &known);
		for (size_t i = 0; pass == MOST_PASSES && i < tids.count; i++)
			*VECTOR_ADD(&counters->coverage.latecomers) = tids.items[i];
		if (!tids.count || pass == MOST_PASSES)
			break;
		counters->may_double |= pass > 0;
		TRY(files_allow(counters, tids.count));
		/* Of threads that came during a pass, the last is likeliest to start more. */
		for (size_t i = 0; i < tids.count; i++)
			TRY(thread_attach(counters, tids.items[pass ? tids.count - 1 - i : i]));
		usleep(1000); /* for a thread that was half made to appear */
	}
	TRY(processes_add(counters, &target->tids, "thread"));
	if (counters->all.count)
		return NULL;
	if (counters->concessions.threads)
		return error_hint(error_new("cannot observe the threads of user %u", target->uid),
				  "run as root, or grant CAP_PERFMON");
	return target->by_user ? error_new("user %u has no running process", target->uid)
			       : error_new("every thread that was asked for has ended");
}

struct error *counters_open(struct counters *counters)
{
	const struct target *target = counters->target;

	VECTOR_EACH(cpu, &target->cpus)
		if (!id_list_has(counters->online, *cpu))
			return error_new("CPU %u is offline", *cpu);
	coverage_watch_cpus(&counters->coverage, target);
	if (!target->everyone && !target->command)
		return target_attach(counters);
	TRY(files_allow(counters, 1));
	return thread_open(counters, target->everyone ? -1 : target->command);
}

void counters_cleanup(struct counters *counters)
{
	counters_truncate(counters, 0);
	free(counters->all.items);
	id_list_cleanup(&counters->processes);
	coverage_cleanup(&counters->coverage);
}

/* The members of a group follow their leader. */
void counters_enable(const struct counters *counters, const struct perf_event *only, bool on)
{
	VECTOR_EACH(counter, &counters->all) {
		const struct perf_event *event = counter->event;
		if (only ? event == only
			 : event != counters->tracker && event->leader == event->index)
			ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

bool counters_are_deserted(struct counters *counters)
{
	for (; counters->first_alive < counters->all.count; counters->first_alive++) {
		struct pollfd hangup = { counters->all.items[counters->first_alive].fd };
		if (poll(&hangup, 1, 0) <= 0)
			return false;
	}
	return true;
}
