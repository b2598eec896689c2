/*
 * What a meter must know of single threads: their names, their switches, and their shares.
 *
 * An inherited counter reads as the sum of all who have it. Each of them, as it ends, leaves its
 * own count in a READ record. What remains is the first thread's, and that of any still running.
 */
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "capture/counting/meter.h"
#include "host/system.h"

/* For all the counters of one CPU. A count that a thread leaves is 40 bytes. */
#define DEPARTURE_BYTES (256 << 10)

struct followed {
	size_t place;
	uint32_t cpu; /* where it last ran */
};

struct departure {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t value, enabled, running;
};

/* Linux 6 takes inherit_stat, but writes no READ record as a thread ends. */
bool meter_hears_departures(void)
{
	return system_kernel_is_at_least(7, 0);
}

static struct followed *followed_add(struct meter *meter, uint32_t tid, size_t place)
{
	struct followed *thread = NEW(struct followed);

	*thread = (struct followed){ place, ANY_CPU };
	free(map_put(&meter->followed, tid, thread));
	return thread;
}

static size_t heir_place(struct meter *meter, uint32_t tid, size_t parent)
{
	struct count_place place = meter->counts.places.items[parent];
	size_t origin = meter->stations.items[parent].origin;

	place.tid = tid;
	place.sharers = 0;
	size_t index = meter_add_place(meter, place, 1);
	if (meter->threads == METER_THREADS_EXACT) {
		meter->stations.items[index].origin = origin;
		meter->stations.items[index].is_settled = true; /* until it has left a count */
		meter->counts.places.items[origin].sharers++;
		return index;
	}

	AUTO(error) struct error *error = meter_open_place(meter, index);
	meter->stations.items[index].is_settled = error != NULL;
	meter->missed_threads += error != NULL;
	meter->late_threads += error || !meter->threads_are_held;
	return index;
}

static void tally_add(struct meter *meter, size_t place, uint64_t config)
{
	for (size_t i = 0; i < meter->events->count; i++)
		if (meter->gauges[i].by_records && meter->gauges[i].on_since &&
		    meter->events->items[i]->attr.config == config)
			meter->stations.items[place].slots[i].tally++;
}

static void thread_end(struct meter *meter, uint32_t tid, size_t place)
{
	struct station *station = &meter->stations.items[place];

	if (meter->threads == METER_THREADS_EXACT) /* its counts are yet to be found by its tid */
		return;
	free(map_remove(&meter->followed, tid));
	if (!meter->threads || station->is_settled)
		return;
	meter_read_place(meter, place);
	meter_close_place(meter, place);
	station->is_settled = true;
}

static void news_hear(void *context, const struct thread_news *news)
{
	struct meter *meter = context;
	struct followed *thread =
		map_get(&meter->followed, news->kind == THREAD_STARTED ? news->parent : news->tid);

	if (!thread && meter->threads) /* its start was lost */
		return;
	thread = thread ?: followed_add(meter, news->tid, 0);
	switch (news->kind) {
	case THREAD_STARTED:
		if (meter->threads && !meter->target->no_inherit)
			followed_add(meter, news->tid, heir_place(meter, news->tid, thread->place));
		break;
	case THREAD_NAMED:
		memcpy(meter->counts.places.items[thread->place].name, news->name,
		       sizeof news->name);
		break;
	case THREAD_RESUMED:
		if (thread->cpu != ANY_CPU && thread->cpu != news->cpu)
			tally_add(meter, thread->place, PERF_COUNT_SW_CPU_MIGRATIONS);
		thread->cpu = news->cpu;
		break;
	case THREAD_SUSPENDED:
		tally_add(meter, thread->place, PERF_COUNT_SW_CONTEXT_SWITCHES);
		thread->cpu = news->cpu;
		break;
	case THREAD_ENDED:
		thread_end(meter, news->tid, thread->place);
	}
}

/* A count that cannot be given a thread stays with its origin, which has that sharer still. */
static void departure_take(struct meter *meter, size_t origin, struct meter_slot *slot,
			   const struct departure *record)
{
	struct count count = { record->value, 0, record->enabled, record->running, COUNT_OPEN };

	if (!map_get(&meter->followed, record->tid))
		follower_drain(&meter->follower);

	const struct followed *thread = map_get(&meter->followed, record->tid);
	struct station *station = thread ? &meter->stations.items[thread->place] : NULL;
	if (!station || station->origin == thread->place)
		return;
	meter->counts.places.items[origin].sharers -= station->is_settled;
	station->is_settled = false;
	size_t event = (slot - meter->stations.items[origin].slots) % meter->events->count;
	count_add_lane(counts_at(&meter->counts, thread->place, event), &count);
	count_add(&slot->departed, &count);
}

static void departures_take(struct meter *meter, size_t origin)
{
	const struct station station = meter->stations.items[origin]; /* which may move */
	uint64_t spare[(64 << 10) / sizeof(uint64_t)];
	const struct perf_event_header *record;

	METER_SLOT_EACH(slot, meter, &station)
	{
		if (!slot->ring.control)
			continue;
		perf_ring_start_batch(&slot->ring);
		while ((record = perf_ring_next(&slot->ring, spare)))
			if (record->type == PERF_RECORD_READ)
				departure_take(meter, origin, slot, (const void *)record);
	}
}

void meter_serve(struct meter *meter)
{
	struct epoll_event rung[64];

	if (meter->bell < 0)
		return;
	while (epoll_wait(meter->bell, rung, COUNT_OF(rung), 0) == COUNT_OF(rung))
		;
	follower_drain(&meter->follower);
	for (size_t place = 0; meter->region && place < meter->stations.count; place++)
		meter_serve_region(meter, place);
	if (meter->threads != METER_THREADS_EXACT)
		return;
	for (size_t i = 0; i < meter->stations.count && meter->stations.items[i].origin == i; i++)
		departures_take(meter, i);
}

/* The kernel swaps the counters of two threads that have all the same ones, unless for this. */
static struct error *anchor_open(struct meter_slot *slot, struct perf_event event, pid_t tid)
{
	struct counter counter = { &event, ANY_CPU, tid };

	event.attr.inherit = event.attr.inherit_stat = event.attr.enable_on_exec = false;
	event.attr.disabled = true;
	TRY(counter_open(&counter, -1, -1, NULL));
	slot->anchor = counter.fd;
	return NULL;
}

/* Threads end on many CPUs at once, and only a counter's own lock keeps their records apart. */
static struct error *departures_open(struct meter *meter, size_t place)
{
	const struct station *station = &meter->stations.items[place];
	struct perf_ring_shape shape = { getpagesize(), .clock = CLOCK_MONOTONIC };
	pid_t tid = (pid_t)meter->counts.places.items[place].tid;
	size_t events = meter->events->count;

	while (events && shape.size * 2 * meter->stations.count * events <= DEPARTURE_BYTES)
		shape.size *= 2;
	shape.watermark = shape.size / 8;
	for (size_t i = 0; i < station->lanes * events; i++) {
		struct meter_slot *slot = &station->slots[i], *first = &station->slots[i % events];
		const struct perf_event *event = meter->events->items[i % events];
		if (slot->fd < 0 || !event->attr.inherit_stat)
			continue;
		if (first->anchor < 0)
			TRY(anchor_open(first, *event, tid));
		TRY(perf_ring_open(&slot->ring, meter->lanes.items[i / events], shape));
		if (ioctl(slot->fd, PERF_EVENT_IOC_SET_OUTPUT, slot->ring.fd))
			return error_errno("cannot count the threads of %d apart", tid);
		epoll_ctl(meter->bell, EPOLL_CTL_ADD, slot->ring.fd,
			  &(struct epoll_event){ EPOLLIN | EPOLLET });
	}
	return NULL;
}

static struct error *threads_follow(struct meter *meter, const id_list *cpus)
{
	TRY(follower_open(&meter->follower, cpus));
	for (size_t place = 0; place < meter->stations.count; place++) {
		uint32_t tid = meter->counts.places.items[place].tid;
		AUTO(error) struct error *error = departures_open(meter, place);

		error = error ?: follower_add(&meter->follower, (pid_t)tid);
		if (error && error->cause == ENOMEM)
			return error_hint(TAKE(error), "raise the limit on locked memory, with "
						       "ulimit -l, or add --no-inherit");
		if (error && error->cause != ESRCH)
			return TAKE(error);
		followed_add(meter, tid, place);
	}
	return NULL;
}

struct error *meter_follow(struct meter *meter, const id_list *cpus)
{
	bool switches = false;

	for (size_t i = 0; i < meter->events->count; i++)
		switches |= meter->gauges[i].by_records;
	if (!switches && !meter->threads)
		return NULL;
	if (meter->bell < 0)
		meter->bell = epoll_create1(EPOLL_CLOEXEC);
	meter->follower = (struct follower){ .switches = switches,
					     .inherits = !meter->target->no_inherit,
					     .waits_for_exec = meter->target->command != 0,
					     .bell = meter->bell,
					     .hear = news_hear,
					     .context = meter };

	struct error *error = threads_follow(meter, cpus);
	if (!error || meter->threads)
		return error;
	meter->unfollowed = error;
	meter_unfollow(meter);
	return NULL;
}

void meter_unfollow(struct meter *meter)
{
	map_free_values(&meter->followed);
	follower_cleanup(&meter->follower);
	fd_cleanup(&meter->bell);
	meter->followed = (struct map){ 0 };
	meter->follower = (struct follower){ 0 };
}
