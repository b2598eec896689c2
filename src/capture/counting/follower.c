#include "capture/counting/follower.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "capture/counter.h"

/* A switch is 48 bytes, so this lasts a busy CPU for about 10 ms. */
#define RING_SIZE (256 << 10)

/* What ends each record. */
struct trailer {
	uint32_t pid, tid;
	uint64_t time;
};

struct error *follower_open(struct follower *follower, const id_list *cpus)
{
	uint64_t size = RING_SIZE;

	while (follower->cpus.count < cpus->count) {
		uint32_t cpu = cpus->items[follower->cpus.count];
		struct perf_ring ring;
		struct error *error = perf_ring_open(
			&ring, cpu, (struct perf_ring_shape){ size, size / 8, CLOCK_MONOTONIC });
		if (error && error->cause == ENOMEM && size > (uint64_t)getpagesize()) {
			error_free(error);
			size /= 2;
			continue;
		}
		TRY(error);
		*VECTOR_ADD(&follower->cpus) = cpu;
		*VECTOR_ADD(&follower->rings) = ring;
		epoll_ctl(follower->bell, EPOLL_CTL_ADD, ring.fd,
			  &(struct epoll_event){ EPOLLIN | EPOLLET });
	}
	return NULL;
}

struct error *follower_add(struct follower *follower, pid_t tid)
{
	struct perf_event tracker = {
		.name = "threads",
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .size = sizeof tracker.attr,
			  .config = PERF_COUNT_SW_DUMMY,
			  .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
			  .read_format = PERF_FORMAT_LOST,
			  .disabled = follower->waits_for_exec,
			  .enable_on_exec = follower->waits_for_exec,
			  .inherit = follower->inherits,
			  .exclude_kernel = true,
			  .exclude_hv = true,
			  .comm = true,
			  .task = true,
			  .context_switch = follower->switches,
			  .sample_id_all = true,
			  .use_clockid = true,
			  .clockid = CLOCK_MONOTONIC },
	};

	for (size_t i = 0; i < follower->cpus.count; i++) {
		struct counter counter = { &tracker, follower->cpus.items[i], tid };
		TRY(counter_open(&counter, -1, -1, NULL));
		*VECTOR_ADD(&follower->trackers) = counter.fd;
		if (ioctl(counter.fd, PERF_EVENT_IOC_SET_OUTPUT, follower->rings.items[i].fd))
			return error_errno("cannot follow thread %d", tid);
	}
	return NULL;
}

void follower_cleanup(struct follower *follower)
{
	VECTOR_EACH(fd, &follower->trackers)
		close(*fd);
	VECTOR_EACH(ring, &follower->rings)
		perf_ring_cleanup(ring);
	id_list_cleanup(&follower->cpus);
	free(follower->trackers.items);
	free(follower->rings.items);
	free(follower->pending.items);
}

static void record_take(struct follower *follower, const struct perf_event_header *record,
			uint32_t cpu)
{
	const struct trailer *trailer =
		(const struct trailer *)((const char *)record + record->size) - 1;
	const uint32_t *ids = (const uint32_t *)(record + 1);
	struct thread_news news = { .tid = trailer->tid, .cpu = cpu, .time = trailer->time };

	switch (record->type) {
	case PERF_RECORD_SWITCH:
		news.kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT ? THREAD_SUSPENDED
								       : THREAD_RESUMED;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		news.kind = record->type == PERF_RECORD_FORK ? THREAD_STARTED : THREAD_ENDED;
		news.tid = ids[2];
		news.parent = ids[3];
		break;
	case PERF_RECORD_COMM:
		news.kind = THREAD_NAMED;
		news.tid = ids[1];
		strncpy(news.name, (const char *)&ids[2], sizeof news.name - 1);
		break;
	default:
		return;
	}
	news.sequence = follower->sequence++;
	follower->latest = MAX(follower->latest, news.time);
	*VECTOR_ADD(&follower->pending) = news;
}

static void rings_empty(struct follower *follower)
{
	uint64_t spare[(64 << 10) / sizeof(uint64_t)];

	for (size_t i = 0; i < follower->rings.count; i++) {
		struct perf_ring *ring = &follower->rings.items[i];
		perf_ring_start_batch(ring);
		for (const struct perf_event_header *record;
		     (record = perf_ring_next(ring, spare));)
			record_take(follower, record, follower->cpus.items[i]);
	}
}

static int news_compare(const void *first, const void *second)
{
	const struct thread_news *a = first, *b = second;

	return COMPARE(a->time, b->time) ?: COMPARE(a->sequence, b->sequence);
}

/* Whatever led to a record of the first pass was written by then, so the second has it. */
void follower_drain(struct follower *follower)
{
	typeof(follower->pending) *pending = &follower->pending;
	size_t told = 0;

	rings_empty(follower);
	uint64_t horizon = follower->latest;
	rings_empty(follower);
	if (!pending->count)
		return;
	qsort(pending->items, pending->count, sizeof *pending->items, news_compare);
	while (told < pending->count && pending->items[told].time <= horizon)
		follower->hear(follower->context, &pending->items[told++]);
	pending->count -= told;
	memmove(pending->items, pending->items + told, pending->count * sizeof *pending->items);
}

uint64_t follower_lost(const struct follower *follower)
{
	uint64_t lost = 0;

	VECTOR_EACH(fd, &follower->trackers)
		lost += counter_lost(
			&(struct counter){ &(struct perf_event){ .name = NULL }, .fd = *fd });
	return lost;
}
