#include "capture/tracing/reservoir.h"

#include <time.h>

#include "host/thread.h"

#define SCOOP_SIZE (96 << 10) /* it is to be in the CPU's cache when it is read */
#define SCOOP_ROOM \
	(SCOOP_SIZE + (16 << 10)) /* for the record that overfills it, unless that is large */
#define BUSY_PERIOD MILLISECOND
#define QUIET_PERIOD (8 * MILLISECOND)

static void scoop_fill(struct scoop *scoop, struct ring *ring)
{
	struct buffer *records = &scoop->records;
	const struct record *record;

	records->size = 0;
	ring_start_batch(ring);
	while (records->size < SCOOP_SIZE && (record = ring_next(ring))) {
		memcpy(buffer_reserve(records, record->size + 8), record, record->size);
		records->size += roundup(record->size, 8);
	}
	scoop->end = ring->position;
}

static bool ring_needs_relief(const struct reservoir *reservoir)
{
	const struct ring *ring = &reservoir->ring;
	uint64_t consumed = __atomic_load_n(&ring->positions->consumed, __ATOMIC_ACQUIRE);

	return ring_claimed(ring) - consumed > ring->size / 4 && reservoir->held < reservoir->limit;
}

/* Returns whether it found any record. */
static bool ring_relieve(struct reservoir *reservoir)
{
	struct scoop *scoop = NEW(struct scoop);
	struct buffer *records = &scoop->records;

	/* Fresh memory can take longer to touch than to fill, and the reader must not wait for
	 * that. */
	*records = (struct buffer){ .data = memory_resize(NULL, SCOOP_ROOM, 1),
				    .capacity = SCOOP_ROOM };
	for (size_t at = 0; at < SCOOP_ROOM; at += PAGE_BYTES)
		records->data[at] = 0;

	pthread_mutex_lock(&reservoir->lock);
	scoop_fill(scoop, &reservoir->ring);
	*(reservoir->first ? &reservoir->last->next : &reservoir->first) = scoop;
	reservoir->last = scoop;
	reservoir->held += records->capacity;

	bool has_any = records->size;
	pthread_mutex_unlock(&reservoir->lock);
	return has_any;
}

static bool stop_await(sem_t *stop, uint64_t patience)
{
	uint64_t until = clock_now() + patience, second = 1000 * MILLISECOND;

	return !sem_clockwait(
		stop, CLOCK_MONOTONIC,
		&(struct timespec){ (time_t)(until / second), (long)(until % second) });
}

static void *reservoir_run(void *context)
{
	struct reservoir *reservoir = context;
	uint64_t claimed = 0, period = QUIET_PERIOD;

	int shunned = -1;

	/* Priority has a price: the kernel moves other work off this CPU, and onto the reader's. */
	if (!reservoir->fills_slowly)
		thread_hurry();
	while (!stop_await(&reservoir->stop, period)) {
		uint64_t before = claimed;
		claimed = ring_claimed(&reservoir->ring);
		bool is_busy = claimed - before > period / 1000 * 16; /* 16 MB/s */
		period = is_busy && !reservoir->fills_slowly ? BUSY_PERIOD : QUIET_PERIOD;
		for (bool has_any = true; has_any && ring_needs_relief(reservoir);) {
			/* On the reader's CPU it would only put the reader further behind. */
			if (shunned != reservoir->readers_cpu)
				thread_shun(shunned = reservoir->readers_cpu);
			has_any = ring_relieve(reservoir);
		}
	}
	return NULL;
}

void reservoir_start(struct reservoir *reservoir)
{
	if (!reservoir->limit)
		return;
	sem_init(&reservoir->stop, false, 0);
	pthread_mutex_init(&reservoir->lock, NULL);
	reservoir->runs = thread_start(&reservoir->thread, reservoir_run, reservoir);
}

/* The oldest that is held becomes the current one. */
static void scoop_take(struct reservoir *reservoir)
{
	AUTO_FREE struct scoop *scoop = reservoir->first;

	buffer_cleanup(&reservoir->current.records);
	reservoir->current = *scoop;
	reservoir->first = scoop->next;
	reservoir->held -= scoop->records.capacity;
}

void reservoir_cleanup(struct reservoir *reservoir)
{
	if (reservoir->runs) {
		sem_post(&reservoir->stop);
		pthread_join(reservoir->thread, NULL);
	}
	while (reservoir->first)
		scoop_take(reservoir);
	buffer_cleanup(&reservoir->current.records);
}

static uint64_t position_of(const struct reservoir *reservoir)
{
	return reservoir->limit ? reservoir->position : reservoir->ring.position;
}

uint64_t reservoir_level(const struct reservoir *reservoir)
{
	return ring_claimed(&reservoir->ring) - position_of(reservoir);
}

void reservoir_start_batch(struct reservoir *reservoir)
{
	if (!reservoir->limit)
		ring_start_batch(&reservoir->ring);
	reservoir->batch_end =
		reservoir->limit ? ring_claimed(&reservoir->ring) : reservoir->ring.batch_end;
}

bool reservoir_batch_is_read(const struct reservoir *reservoir)
{
	return position_of(reservoir) >= reservoir->batch_end;
}

/* Returns false if the batch has no more that is complete. */
static bool current_renew(struct reservoir *reservoir)
{
	struct scoop *current = &reservoir->current;

	reservoir->position = current->end;
	if (reservoir_batch_is_read(reservoir))
		return false;
	reservoir->readers_cpu = sched_getcpu();
	pthread_mutex_lock(&reservoir->lock);
	bool was_held = reservoir->first;
	if (was_held)
		scoop_take(reservoir);
	else
		scoop_fill(current, &reservoir->ring);
	pthread_mutex_unlock(&reservoir->lock);
	reservoir->read = 0;
	return was_held || current->end > reservoir->position;
}

const struct record *reservoir_next(struct reservoir *reservoir)
{
	const struct buffer *records = &reservoir->current.records;

	if (!reservoir->limit)
		return ring_next(&reservoir->ring);
	while (reservoir->read == records->size)
		if (!current_renew(reservoir))
			return NULL;

	const struct record *record = (const void *)(records->data + reservoir->read);
	reservoir->read += roundup(record->size, 8);
	return record;
}
