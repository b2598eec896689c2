#include "capture/perf_ring.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "capture/counter.h"

#define LARGE_RECORD 4096

struct error *perf_ring_open(struct perf_ring *ring, uint32_t cpu, struct perf_ring_shape shape)
{
	struct perf_event owner = {
		.name = "any event",
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .size = sizeof owner.attr,
			  .config = PERF_COUNT_SW_DUMMY,
			  .disabled = true,
			  .exclude_kernel = true,
			  .exclude_hv = true,
			  .watermark = true,
			  .wakeup_watermark = shape.watermark,
			  .use_clockid = !shape.has_own_clock,
			  .clockid = shape.clock,
			  .write_backward = shape.overwrites },
	};
	struct counter counter = { &owner, cpu };

	TRY(counter_open(&counter, -1, -1, NULL));
	return perf_ring_map(ring, counter.fd, shape);
}

struct error *perf_ring_map(struct perf_ring *ring, int fd, struct perf_ring_shape shape)
{
	/* The kernel overwrites where the reader cannot write how far it has come. */
	uint8_t *memory = mmap(NULL, getpagesize() + shape.size,
			       PROT_READ | (shape.overwrites ? 0 : PROT_WRITE), MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		errno = errno == EPERM ? ENOMEM : errno;
		struct error *error = error_errno("cannot map a ring");
		close(fd);
		return error;
	}
	*ring = (struct perf_ring){ shape, fd, (void *)memory, memory + getpagesize() };
	return NULL;
}

void perf_ring_cleanup(struct perf_ring *ring)
{
	if (!ring->control)
		return;
	munmap(TAKE(ring->control), getpagesize() + ring->shape.size);
	close(ring->fd);
}

void perf_ring_start_batch(struct perf_ring *ring)
{
	if (ring->shape.overwrites) {
		ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
		usleep(100); /* a record that was begun is finished, over the oldest */
	}

	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	if (ring->shape.overwrites) {
		ring->position = head;
		ring->end = head + MIN(ring->last_head - head, ring->shape.size);
		ring->last_head = head;
	} else {
		ring->end = head;
	}
}

/*
 * A sample with a stack is mostly empty room, so the processor cannot foresee where the reader
 * goes. That is to its last word, and then to the next sample's registers and the top of its stack.
 */
static void ring_prefetch(const struct perf_ring *ring)
{
	for (uint64_t at = ring->position - 8; at < MIN(ring->end, ring->position + 1024); at += 64)
		PREFETCH(ring->data + (at & (ring->shape.size - 1)));
}

const struct perf_event_header *perf_ring_next(struct perf_ring *ring, void *spare)
{
	uint64_t offset = ring->position & (ring->shape.size - 1), room = ring->shape.size - offset;
	const struct perf_event_header *record = (const void *)(ring->data + offset);
	uint64_t left = ring->end - ring->position;

	if (!ring->shape.overwrites)
		__atomic_store_n(&ring->control->data_tail, ring->position, __ATOMIC_RELEASE);
	if (!left || record->size < sizeof *record || record->size > left) {
		ring->position = ring->end;
		if (ring->shape.overwrites)
			ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
		return NULL;
	}
	ring->position += record->size;
	if (record->size > LARGE_RECORD)
		ring_prefetch(ring);
	if (record->size > room) {
		memcpy(mempcpy(spare, record, room), ring->data, record->size - room);
		record = spare;
	}
	if (record->type == PERF_RECORD_LOST)
		ring->lost += ((const uint64_t *)(record + 1))[1];
	return record;
}
