#include "stream/relay.h"

#include <semaphore.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "host/thread.h"

#define BATCHES 8
#define BATCH_SIZE (96 << 10)
#define LOOK_AHEAD 512 /* bytes */

struct batch {
	struct buffer records; /* each padded to a whole word */
	double progress;
	bool is_last;
	struct error *error; /* which follows the last */
};

struct relay {
	struct reader *reader;
	struct order *order;
	pthread_t thread;
	atomic_bool is_cancelled;
	sem_t free, full;
	struct batch batches[BATCHES];

	/* The caller's alone. */
	struct batch *taken; /* or NULL */
	const char *next, *end;
};

static struct batch *batch_after(struct relay *relay, struct batch *batch)
{
	return batch && batch + 1 < relay->batches + BATCHES ? batch + 1 : relay->batches;
}

static void turn_await(sem_t *turn)
{
	while (sem_wait(turn))
		;
}

static struct batch batch_fill(struct reader *reader, struct order *order, struct buffer records)
{
	const struct perf_event_header *record;
	struct error *error;

	records.size = 0;
	while (!(error = order_next(order, false, &record)) && record) {
		memcpy(buffer_reserve(&records, record->size + 8), record, record->size);
		records.size += roundup(record->size, 8);
		if (records.size >= BATCH_SIZE)
			return (struct batch){ records, reader_progress(reader) };
	}
	return (struct batch){ records, 1, true, error };
}

static void *relay_run(void *context)
{
	struct relay *relay = context;

	for (struct batch *batch = NULL; !batch || !batch->is_last; sem_post(&relay->full)) {
		turn_await(&relay->free);
		if (relay->is_cancelled)
			break;
		batch = batch_after(relay, batch);
		*batch = batch_fill(relay->reader, relay->order, batch->records);
	}
	return NULL;
}

struct relay *relay_start(struct reader *reader, struct order *order)
{
	AUTO_FREE struct relay *relay = NEW(struct relay);

	relay->reader = reader;
	relay->order = order;
	sem_init(&relay->free, false, BATCHES);
	sem_init(&relay->full, false, 0);
	return reader_is_settled(reader) && thread_start_beside(&relay->thread, relay_run, relay)
		       ? TAKE(relay)
		       : NULL;
}

void relay_free(struct relay *relay)
{
	relay->is_cancelled = true;
	sem_post(&relay->free);
	pthread_join(relay->thread, NULL);
	for (size_t i = 0; i < BATCHES; i++) {
		buffer_cleanup(&relay->batches[i].records);
		error_free(relay->batches[i].error);
	}
	free(relay);
}

struct error *relay_next(struct relay *relay, const struct perf_event_header **ret)
{
	while (relay->next == relay->end) {
		*ret = NULL;
		if (relay->taken && relay->taken->is_last)
			return TAKE(relay->taken->error);
		if (relay->taken)
			sem_post(&relay->free);
		turn_await(&relay->full);
		relay->taken = batch_after(relay, relay->taken);
		relay->next = relay->taken->records.data;
		relay->end = relay->next ? relay->next + relay->taken->records.size : NULL;
	}
	*ret = (const void *)relay->next;
	relay->next += roundup((*ret)->size, 8);
	for (size_t at = 0; at < 3 * 64; at += 64) /* they are in another CPU's cache */
		PREFETCH(relay->next + LOOK_AHEAD + at);
	return NULL;
}

double relay_progress(const struct relay *relay)
{
	return relay->taken ? relay->taken->progress : 0;
}
