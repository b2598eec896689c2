#include "capture/counting/meter.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "capture/cgroup.h"
#include "capture/proc.h"
#include "host/system.h"
#include "host/topology.h"

#define SPARE_FILES 64

size_t meter_add_place(struct meter *meter, struct count_place place, size_t lanes)
{
	size_t index = counts_add_place(&meter->counts, place);
	struct station *station = VECTOR_ADD(&meter->stations);

	*station = (struct station){
		memory_new(lanes * meter->events->count + 1, sizeof *station->slots), lanes, index
	};
	METER_SLOT_EACH(slot, meter, station)
	slot->fd = slot->anchor = -1;
	return index;
}

void meter_close_place(struct meter *meter, size_t place)
{
	meter_close_region(meter, place);
	METER_SLOT_EACH(slot, meter, &meter->stations.items[place])
	{
		perf_ring_cleanup(&slot->ring);
		fd_cleanup(&slot->fd);
		fd_cleanup(&slot->anchor);
	}
}

/* Where a group is opened. */
struct seat {
	size_t place, lane;
	uint32_t cpu;
	pid_t tid;
};

static bool event_is_of_scheduler(const struct perf_event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static struct error *slot_open(struct meter *meter, struct seat seat, struct perf_event *event,
			       int group)
{
	const struct target *target = meter->target;
	struct gauge *gauge = &meter->gauges[event->index];
	struct counter counter = { event, seat.cpu, seat.tid,
				   .may_be_absent = gauge->state == GAUGE_UNTRIED &&
						    event_is_of_cpu(event) };
	AUTO_FREE char *name = string_format("%s", event->name);
	AUTO_CLOSE int cgroup = -1;

	if (event->index < target->cgroups.count && *target->cgroups.items[event->index])
		TRY(cgroup_open(target->cgroups.items[event->index], &cgroup));
	event->attr.disabled = group < 0 && !gauge->on_since;
	event->attr.enable_on_exec =
		event->attr.disabled && target->command && !meter->paused && !seat.place;
	TRY(counter_open(&counter, group, cgroup,
			 gauge->state == GAUGE_UNTRIED ? &meter->concessions : NULL));
	meter_slot(meter, seat.place, seat.lane, event->index)->fd = counter.fd;
	gauge->state = GAUGE_OPEN;
	if (event_is_of_scheduler(event) && event->attr.exclude_kernel &&
	    !event->terms.fixes_levels) {
		gauge->by_records = true;
		free(event->name);
		event->name = TAKE(name); /* without :u, as nothing is left out */
	}
	return NULL;
}

/* A member was refused, but is taken alone. A weak group falls apart, and any other is given up. */
static void group_dissolve(struct meter *meter, struct seat seat, const struct perf_event *member)
{
	size_t leader = member->leader;

	meter->concessions.grouping |= member->terms.weak_group;
	VECTOR_EACH(each, meter->events) {
		struct perf_event *event = *each;
		struct gauge *gauge = &meter->gauges[event->index];
		if (event->leader != leader)
			continue;
		fd_cleanup(&meter_slot(meter, seat.place, seat.lane, event->index)->fd);
		if (member->terms.weak_group)
			event->leader = event->index;
		else if (gauge->state != GAUGE_UNSUPPORTED)
			gauge->state = GAUGE_CROWDED;
	}
}

static bool cause_is_lack(int cause)
{
	return cause == ENOENT || cause == EINVAL || cause == EOPNOTSUPP || cause == ENXIO ||
	       cause == ENODEV;
}

static bool cause_is_crowding(int cause)
{
	return cause == EINVAL || cause == ENOSPC || cause == E2BIG;
}

static bool event_counts_in(const struct perf_event *event, uint32_t cpu)
{
	return event->attr.type != PERF_TYPE_TOOL &&
	       (cpu == ANY_CPU || !event->terms.cpus.count || id_list_has(&event->terms.cpus, cpu));
}

/* The first member that the machine has leads the rest. */
static struct error *group_open(struct meter *meter, struct seat seat, size_t leader)
{
	const struct perf_events *events = meter->events;
	int group = -1;

	for (size_t i = leader; i < events->count && events->items[i]->leader == leader; i++) {
		struct perf_event *event = events->items[i];
		struct gauge *gauge = &meter->gauges[i];
		bool is_first = gauge->state == GAUGE_UNTRIED;
		if (gauge->state > GAUGE_OPEN || !event_counts_in(event, seat.cpu))
			continue;

		AUTO(error) struct error *error = slot_open(meter, seat, event, group);
		if (error && is_first && group >= 0 && cause_is_crowding(error->cause)) {
			error_free(error);
			error = slot_open(meter, seat, event, -1);
			if (!error) {
				group_dissolve(meter, seat, event);
				return group_open(meter, seat, leader);
			}
		}
		if (error && (!is_first || !cause_is_lack(error->cause)))
			return TAKE(error);
		if (error)
			*gauge = (struct gauge){ GAUGE_UNSUPPORTED, TAKE(error) };
		else if (group < 0)
			group = meter_slot(meter, seat.place, seat.lane, i)->fd;
	}
	return NULL;
}

struct error *meter_open_place(struct meter *meter, size_t place)
{
	const struct count_place *where = &meter->counts.places.items[place];
	struct error *error = NULL;

	for (size_t lane = 0; lane < meter->stations.items[place].lanes; lane++) {
		struct seat seat = { place, lane,
				     where->tid ? meter->lanes.items[lane] : where->cpu,
				     where->tid ? (pid_t)where->tid : -1 };
		for (size_t i = 0; i < meter->events->count && !error; i++)
			if (meter->events->items[i]->leader == i)
				error = group_open(meter, seat, i);
	}
	if (!error && meter->region)
		error = meter_open_region(meter, place);
	if (error)
		meter_close_place(meter, place);
	return error;
}

static struct error *cpus_place(struct meter *meter, const id_list *online)
{
	const id_list *chosen = &meter->target->cpus;

	VECTOR_EACH(cpu, chosen)
		if (!id_list_has(online, *cpu))
			return error_new("CPU %u is offline", *cpu);
	VECTOR_EACH(cpu, online) {
		if (chosen->count && !id_list_has(chosen, *cpu))
			continue;
		struct topology at =
			meter->needs_topology ? topology_of("", *cpu) : (struct topology){ 0 };
		meter_add_place(meter,
				(struct count_place){ at.socket, at.die, at.core, at.node, *cpu },
				1);
	}
	return NULL;
}

static void thread_place(struct meter *meter, uint32_t tid)
{
	AUTO_FREE char *name = meter->threads ? system_read("/proc/%u/comm", tid) : NULL;
	struct count_place place = { .tid = tid };

	VECTOR_EACH(other, &meter->counts.places)
		if (other->tid == tid)
			return;
	if (name && *name)
		memcpy(place.name, name, MIN(strlen(name) - 1, sizeof place.name - 1));
	meter_add_place(meter, place, meter->lanes.count);
}

/* All are listed before any is opened, so that none can both inherit and be given counters. */
static struct error *threads_place(struct meter *meter)
{
	const struct target *target = meter->target;

	if (target->command)
		thread_place(meter, target->command);
	VECTOR_EACH(pid, &target->pids) {
		AUTO(id_list) id_list tids = proc_threads(*pid);
		if (!tids.count)
			return error_new("there is no running process %u", *pid);
		VECTOR_EACH(tid, &tids)
			thread_place(meter, *tid);
	}
	VECTOR_EACH(tid, &target->tids) {
		if (!system_process_runs(*tid))
			return error_new("there is no running thread %u", *tid);
		thread_place(meter, *tid);
	}
	return NULL;
}

/* Whether these have inherited counters, there is no telling. */
static void latecomers_find(struct meter *meter)
{
	AUTO(map) struct map placed = { 0 };

	VECTOR_EACH(place, &meter->counts.places)
		map_put(&placed, place->tid, meter);
	usleep(1000); /* for a thread that was half made to appear */
	VECTOR_EACH(pid, &meter->target->pids) {
		AUTO(id_list) id_list tids = proc_threads_twice(*pid);
		VECTOR_EACH(tid, &tids)
			if (!map_put(&placed, *tid, meter))
				*VECTOR_ADD(&meter->coverage.latecomers) = *tid;
	}
}

/*
 * An inherited counter can have a ring only if it keeps to one CPU. The kernel overstates how long
 * such a one was enabled, so an event that never waits for a counter is added to tell that.
 */
static void lanes_prepare(struct meter *meter, const id_list *online)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof attr,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true,
					.exclude_hv = true };

	if (meter->threads != METER_THREADS_EXACT || meter->target->no_inherit) {
		*VECTOR_ADD(&meter->lanes) = ANY_CPU;
		return;
	}
	VECTOR_EACH(cpu, online)
		*VECTOR_ADD(&meter->lanes) = *cpu;
	meter->timer = perf_events_add(meter->events, &attr);
	meter->timer->name = string_format("the running time");
}

static void attrs_prepare(struct meter *meter)
{
	VECTOR_EACH(each, meter->events) {
		struct perf_event *event = *each;
		struct perf_event_attr *attr = &event->attr;
		attr->sample_period = attr->sample_type = attr->freq = 0;
		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (!event->terms.fixes_inherit)
			attr->inherit = !meter->target->no_inherit && !meter->target->everyone;
		attr->inherit &= meter->threads != METER_THREADS_LIVE;
		attr->inherit_stat = attr->inherit && meter->threads == METER_THREADS_EXACT;
		attr->exclude_guest |= !event->terms.fixes_guest && !event->terms.is_uncore;
		attr->use_clockid = true; /* a ring takes only events of its own clock */
		attr->clockid = CLOCK_MONOTONIC;
	}
}

struct error *meter_open(struct meter *meter)
{
	AUTO_FREE char *text = system_read("/sys/devices/system/cpu/online");
	AUTO(id_list) id_list online = { 0 };
	size_t alive = 0;

	meter->bell = meter->threads ? epoll_create1(EPOLL_CLOEXEC) : -1;
	meter->counts.events = meter->events;
	if (text)
		TRY(system_parse_cpus(text, &online));
	for (long cpu = 0; !text && cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		*VECTOR_ADD(&online) = cpu;
	lanes_prepare(meter, &online);
	meter->gauges = memory_new(meter->events->count + 1, sizeof *meter->gauges);
	attrs_prepare(meter);
	if (meter->target->everyone || meter->timer)
		coverage_watch_cpus(&meter->coverage, meter->target);
	TRY(system_allow_files(SPARE_FILES)); /* or a thread that cannot be looked at seems gone */
	TRY(meter->target->everyone ? cpus_place(meter, &online) : threads_place(meter));
	TRY(system_allow_files(meter->stations.count * meter->lanes.count * meter->events->count +
			       SPARE_FILES));

	for (size_t place = 0; place < meter->stations.count; place++) {
		AUTO(error) struct error *error = meter_open_place(meter, place);
		if (error && error->cause != ESRCH)
			return TAKE(error);
		meter->stations.items[place].is_settled = error != NULL;
		alive += !error;
	}
	if (!alive)
		return error_new("every thread that was asked for has ended");
	if (meter->target->pids.count && !meter->target->no_inherit)
		latecomers_find(meter);
	return meter_follow(meter, &online);
}

void meter_cleanup(struct meter *meter)
{
	if (!meter->gauges)
		return;
	meter_unfollow(meter);
	for (size_t place = 0; place < meter->stations.count; place++) {
		meter_close_place(meter, place);
		free(meter->stations.items[place].slots);
	}
	for (size_t i = 0; i < meter->events->count; i++)
		error_free(meter->gauges[i].refusal);
	closer_cleanup(&meter->closer);
	free(meter->gauges);
	id_list_cleanup(&meter->lanes);
	free(meter->stations.items);
	error_free(meter->unfollowed);
	counts_cleanup(&meter->counts);
	coverage_cleanup(&meter->coverage);
}

static void gauge_switch(struct gauge *gauge, bool on)
{
	uint64_t now = clock_now();

	gauge->watched += gauge->on_since ? now - gauge->on_since : 0;
	gauge->on_since = on ? now : 0;
}

void meter_begin(struct meter *meter)
{
	if (meter->paused)
		return;
	if (!meter->target->command)
		meter_enable(meter, NULL, true);
	for (size_t i = 0; i < meter->events->count; i++)
		gauge_switch(&meter->gauges[i], true);
}

/* A leader starts last and stops first, so that its group counts over one span. */
void meter_enable(struct meter *meter, const struct perf_event *only, bool on)
{
	unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	size_t count = meter->events->count;

	meter_serve(meter);
	for (size_t step = 0; step < count; step++) {
		size_t i = on ? count - 1 - step : step;
		if (only && only->index != i)
			continue;
		gauge_switch(&meter->gauges[i], on);
		VECTOR_EACH(station, &meter->stations)
			for (size_t slot = i; slot < station->lanes * count; slot += count)
				if (station->slots[slot].fd >= 0)
					ioctl(station->slots[slot].fd, request, 0);
	}
}

static uint64_t gauge_watched(const struct gauge *gauge)
{
	return gauge->watched + (gauge->on_since ? clock_now() - gauge->on_since : 0);
}

static struct count slot_read(const struct meter_slot *slot, const struct gauge *gauge)
{
	uint64_t words[3];

	/* A pinned event that has lost its counter reads as the end of a file. */
	if (read(slot->fd, words, sizeof words) != sizeof words)
		return (struct count){ .enabled = gauge_watched(gauge), .kind = COUNT_OPEN };

	struct count count = { words[0], gauge_watched(gauge), words[1], words[2], COUNT_OPEN };
	count_subtract(&count, &slot->departed);
	return count;
}

static struct count lanes_read(const struct meter *meter, size_t place, size_t event)
{
	struct count sum = { 0 };

	for (size_t lane = 0; lane < meter->stations.items[place].lanes; lane++) {
		const struct meter_slot *slot = meter_slot(meter, place, lane, event);
		struct count part =
			slot->fd < 0 ? (struct count){ 0 } : slot_read(slot, &meter->gauges[event]);
		count_add_lane(&sum, &part);
	}
	return sum;
}

static bool event_may_wait(const struct perf_events *events, size_t index)
{
	const struct perf_event *event = events->items[index];

	return (event->attr.type != PERF_TYPE_SOFTWARE &&
		event->attr.type != PERF_TYPE_TRACEPOINT) ||
	       event->leader != index ||
	       (index + 1 < events->count && events->items[index + 1]->leader == index);
}

static void times_correct(struct meter *meter, size_t place)
{
	struct count *timer = counts_at(&meter->counts, place, meter->timer->index);

	for (size_t i = 0; i < meter->events->count; i++) {
		struct count *count = counts_at(&meter->counts, place, i);
		uint64_t most = event_may_wait(meter->events, i) ? timer->running : 0;
		count->enabled = MAX(MIN(count->enabled, most), count->running);
	}
	timer->kind = COUNT_ABSENT;
}

void meter_read_place(struct meter *meter, size_t place)
{
	const struct station *station = &meter->stations.items[place];

	for (size_t i = 0; i < meter->events->count; i++) {
		const struct gauge *gauge = &meter->gauges[i];
		struct count *count = counts_at(&meter->counts, place, i);
		if (gauge->state == GAUGE_UNSUPPORTED)
			count->kind = COUNT_UNSUPPORTED;
		else if (gauge->state == GAUGE_CROWDED)
			count->kind = COUNT_OPEN;
		else if (station->origin == place)
			*count = lanes_read(meter, place, i);
		else if (count->kind == COUNT_OPEN) /* it was left by a thread that has ended */
			count->watched = gauge_watched(gauge);
		if (gauge->by_records)
			count->value = station->slots[i].tally;
		if (gauge->by_records && meter->unfollowed)
			count->watched = 0;
	}
	if (meter->timer)
		times_correct(meter, place);
	if (station->watch)
		meter_read_region(meter, place);
}

void meter_read(struct meter *meter)
{
	const struct count_times *times = &meter->counts.times;

	meter_serve(meter);
	for (size_t place = 0; place < meter->stations.count; place++)
		if (!meter->stations.items[place].is_settled)
			meter_read_place(meter, place);
	VECTOR_EACH(event, meter->events) {
		if ((*event)->attr.type != PERF_TYPE_TOOL)
			continue;
		uint64_t value = times->of[(*event)->attr.config];
		bool is_known = times->has_usage || (*event)->attr.config == TOOL_DURATION;
		*counts_at(&meter->counts, 0, (*event)->index) =
			(struct count){ value, is_known ? times->of[TOOL_DURATION] : 0, value,
					value, COUNT_OPEN };
	}
}
