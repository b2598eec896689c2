#include "capture/sampling/drain.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "abi/perf_record.h"
#include "capture/sampling/census.h"
#include "capture/sampling/sampling.h"
#include "host/thread.h"

/* In milliseconds: the longest between passes, and the wait for the one that releases a mapping. */
#define TICK 40
#define NAP 4
#define BATCH (512 << 10) /* bytes that are worth waking the reader for */
/* Past this the rings are left to fill, and the kernel counts what it drops. */
#define MOST_PENDING (256 << 20)

static bool record_is_double(struct drain *drain, size_t cpu, const struct perf_record *record)
{
	const uint64_t *words = (const uint64_t *)record->header;
	uint32_t type = record->header->type;
	/* Switches have a place of their own, since the tracker's pass for the first event's. */
	size_t count = drain->events->count + 1;

	if (type == PERF_RECORD_FORK) /* a tid can be used again */
		free(map_remove(&drain->heard, record->tid));
	if (type == PERF_RECORD_EXIT) /* its last samples may come later in this pass */
		*VECTOR_ADD(&drain->ended) = record->tid;
	if (!record->event ||
	    (type != PERF_RECORD_SAMPLE && type != PERF_RECORD_SWITCH && type != PERF_RECORD_READ))
		return false;

	uint64_t id = words[type == PERF_RECORD_SAMPLE ? 1 : record->header->size / 8 - 1];
	uint64_t *ids = map_get(&drain->heard, record->tid);
	if (!ids) {
		ids = memory_new(drain->cpu_count * count, sizeof *ids);
		map_put(&drain->heard, record->tid, ids);
	}
	uint64_t *heard =
		&ids[cpu * count + (type == PERF_RECORD_SWITCH ? count - 1 : record->event->index)];
	*heard = *heard ?: id;
	return *heard != id;
}

static void sample_keep(struct drain *drain, const struct perf_record *record)
{
	struct buffer *out = &drain->pending;
	const struct sample *sample = &record->sample;
	size_t useful = drain->gauge.measure ? drain->gauge.measure(drain->gauge.context, record)
					     : sample->stack.size;
	const uint8_t *start = (const uint8_t *)record->header;
	uint64_t kept = MIN(roundup(useful, 8) + 8, sample->stack_asked);
	size_t before = sample->stack.data - start, after = before + sample->stack_asked;
	char *copy = buffer_reserve(out, record->header->size);

	buffer_add(out, start, before + kept);
	buffer_add(out, start + after, record->header->size - after);
	memcpy(copy + before - sizeof kept, &kept, sizeof kept);
	((struct perf_event_header *)copy)->size -= sample->stack_asked - kept;
}

/* Returns its time, or 0. */
static uint64_t record_keep(struct drain *drain, size_t cpu, const struct perf_event_header *header)
{
	struct perf_record record;
	AUTO(error) struct error *damage = perf_record_decode(drain->events, header, &record);

	if (!damage && drain->may_double && record_is_double(drain, cpu, &record))
		return record.time;
	if (!damage && header->type == PERF_RECORD_SAMPLE && record.sample.stack_asked)
		sample_keep(drain, &record);
	else
		buffer_add(&drain->pending, header, header->size);
	return damage ? 0 : record.time;
}

/*
 * The kernel tells of a loss only with the ring's next record, and by then a thread may have left
 * a call on another CPU. For the sake of pairing, a ring that was full says so at once, as a loss
 * of nothing.
 */
static void gap_mark(struct drain *drain, uint64_t time)
{
	const struct perf_event_attr tracker =
		sampling_tracker(&(struct sampling){ 0 }, drain->events->items[0]);
	const uint64_t body[] = { 0, 0 };

	census_add(&(struct census){ &drain->pending, &tracker, .time = time },
		   (struct perf_event_header){ PERF_RECORD_LOST }, BYTES_OF(body), NULL);
}

/* The size of the largest sample that is paired with another, or 0 if none is. */
static uint64_t paired_size(const struct drain *drain)
{
	uint64_t largest = 0;

	VECTOR_EACH(event, drain->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		if ((*event)->terms.tells_calls || (*event)->terms.is_paired)
			largest = MAX(
				largest,
				attr->sample_stack_user +
					(attr->sample_type & PERF_SAMPLE_CALLCHAIN ? 2048U : 512U));
	}
	return largest;
}

/*
 * A gap is marked where it began, since the kernel's word of it is timed later than the sample that
 * brings it. A ring may also fill while it is being read, and its gap then ends the next batch.
 */
static void ring_empty(struct drain *drain, size_t cpu, struct perf_ring *ring, uint64_t largest)
{
	const struct perf_event_header *record;
	uint64_t start = ring->position, latest = 0;

	perf_ring_start_batch(ring);

	bool is_full = ring->may_have_filled || ring->end - start + largest > ring->shape.size;
	while ((record = perf_ring_next(ring, drain->spare))) {
		if (largest && latest && record->type == PERF_RECORD_LOST)
			gap_mark(drain, latest);
		latest = record_keep(drain, cpu, record);
	}
	if (!largest)
		return;
	if (is_full && latest)
		gap_mark(drain, latest);

	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	ring->may_have_filled = head > ring->end && head - start + largest > ring->shape.size;
}

/* Returns whether they held anything. */
static bool rings_empty(struct drain *drain, enum ring_kind kind)
{
	size_t before = drain->pending.size;
	uint64_t largest = kind == RING_SAMPLES ? paired_size(drain) : 0;

	for (size_t cpu = 0; cpu < drain->cpu_count; cpu++)
		if (drain->rings[kind][cpu].control)
			ring_empty(drain, cpu, &drain->rings[kind][cpu], largest);
	if (kind == RING_SAMPLES)
		aux_buffers_drain(&drain->aux, drain->spare, &drain->pending);
	return drain->pending.size > before;
}

static void round_end(struct drain *drain)
{
	const struct perf_event_header end = { PERF_TYPE_FINISHED_ROUND, 0, sizeof end };

	buffer_add(&drain->pending, &end, sizeof end);
}

/* Large samples call for frequent passes, and the reader would wake to cold caches after each. */
static void bell_ring(struct drain *drain, bool is_urgent)
{
	uint64_t now = clock_now();

	if (!drain->bell_is_owed || (!is_urgent && now - drain->rang_at < TICK * MILLISECOND))
		return;
	drain->bell_is_owed = false;
	drain->rang_at = now;
	eventfd_write(drain->bell, 1);
}

/*
 * Returns whether the tracker had news. While rings overwrite, no round ends: a sample of any age
 * may yet come out of them.
 */
static bool drain_pass(struct drain *drain)
{
	bool overwrites = drain->events->items[0]->attr.write_backward;
	bool tracked = false, rings = false;

	pthread_mutex_lock(&drain->lock);
	if (drain->pending.size < MOST_PENDING) {
		tracked = rings_empty(drain, RING_TRACKING);
		bool any = (!overwrites && rings_empty(drain, RING_SAMPLES)) || tracked;
		while (drain->ended.count)
			free(map_remove(&drain->heard, drain->ended.items[--drain->ended.count]));
		rings = any || drain->round_is_owed;
		if (rings && !overwrites)
			round_end(drain);
		drain->round_is_owed = any;
	}
	drain->bell_is_owed |= rings;

	bool is_urgent = tracked || drain->tick || drain->pending.size >= BATCH;
	pthread_mutex_unlock(&drain->lock);
	bell_ring(drain, is_urgent);
	return tracked;
}

static void *drain_run(void *argument)
{
	struct drain *drain = argument;
	size_t cpus = drain->cpu_count;
	AUTO_FREE struct pollfd *watched = memory_new(2 + 2 * cpus, sizeof *watched);

	thread_hurry();
	watched[0] = (struct pollfd){ drain->stop, POLLIN };
	watched[1] = (struct pollfd){ drain->aux.all.count ? drain->aux.bell : -1, POLLIN };
	for (size_t cpu = 0; cpu < cpus; cpu++) {
		const struct perf_ring *samples = &drain->rings[RING_SAMPLES][cpu];
		bool wakes = samples->control && !samples->shape.overwrites;
		watched[2 + cpu] = (struct pollfd){ wakes ? samples->fd : -1, POLLIN };
		watched[2 + cpus + cpu] =
			(struct pollfd){ drain->rings[RING_TRACKING][cpu].fd, POLLIN };
	}
	/* The tracker wakes it for each record, so after one it goes unheard for a nap. */
	for (bool naps = false; !watched[0].revents; naps = drain_pass(drain))
		poll(watched, 2 + (naps ? 1 : 2) * cpus, drain->tick ?: naps ? NAP : TICK);
	return NULL;
}

struct error *drain_start(struct drain *drain)
{
	drain->spare = memory_new(UINT16_MAX + 1, 1);
	drain->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	drain->stop = eventfd(0, EFD_CLOEXEC);
	pthread_mutex_init(&drain->lock, NULL);
	drain->runs = drain->bell >= 0 && drain->stop >= 0 &&
		      thread_start(&drain->thread, drain_run, drain);
	return drain->runs ? NULL : error_errno("cannot start a thread to read the rings");
}

void drain_stop(struct drain *drain)
{
	if (!drain->runs)
		return;
	eventfd_write(drain->stop, 1);
	pthread_join(drain->thread, NULL);
	drain->runs = false;
}

void drain_cleanup(struct drain *drain)
{
	if (!drain->spare)
		return;
	drain_stop(drain);
	fd_cleanup(&drain->bell);
	fd_cleanup(&drain->stop);
	map_free_values(&drain->heard);
	buffer_cleanup(&drain->pending);
	id_list_cleanup(&drain->ended);
	free(drain->spare);
}

/* The second pass releases what the first has fetched. */
void drain_sync(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	for (int pass = 0; pass < 2; pass++) {
		rings_empty(drain, RING_SAMPLES);
		rings_empty(drain, RING_TRACKING);
		round_end(drain);
	}
	pthread_mutex_unlock(&drain->lock);
}

void drain_snapshot(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	aux_buffers_snapshot(&drain->aux, &drain->pending);
	round_end(drain);
	pthread_mutex_unlock(&drain->lock);
}

void drain_take(struct drain *drain, struct buffer *batch)
{
	struct buffer spent = { batch->data, 0, batch->capacity };

	eventfd_read(drain->bell, &(eventfd_t){ 0 });
	pthread_mutex_lock(&drain->lock);
	*batch = drain->pending;
	drain->pending = spent;
	pthread_mutex_unlock(&drain->lock);
}
