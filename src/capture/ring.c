#include "capture/ring.h"

#include <linux/bpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>

struct error *ring_open(struct ring *ring, int fd, size_t size, size_t longest_record)
{
	size_t page = getpagesize();

	/* Level-triggered, it would be ready whenever the ring holds anything. */
	AUTO_CLOSE int waiter = epoll_create1(EPOLL_CLOEXEC);
	if (waiter < 0 || epoll_ctl(waiter, EPOLL_CTL_ADD, fd,
				    &(struct epoll_event){ .events = EPOLLIN | EPOLLET }))
		return error_errno("cannot watch the trace buffer");

	void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (consumer == MAP_FAILED)
		return error_errno("cannot map the trace buffer");

	/* The kernel offers the data twice over, so that a record that wraps is in one piece. */
	size_t mapped = page + size + MIN(size, roundup(longest_record, page) + page);
	uint8_t *producer = mmap(NULL, mapped, PROT_READ, MAP_SHARED, fd, (off_t)page);
	if (producer == MAP_FAILED) {
		struct error *error = error_errno("cannot map the trace buffer");
		munmap(consumer, page);
		return error;
	}

	*ring = (struct ring){ .consumer = consumer,
			       .producer = (unsigned long *)producer,
			       .data = producer + page,
			       .size = size,
			       .mapped = mapped,
			       .waiter = waiter };
	waiter = -1;
	return NULL;
}

void ring_cleanup(struct ring *ring)
{
	if (!ring->consumer)
		return;
	munmap(ring->consumer, getpagesize());
	munmap((void *)ring->producer, ring->mapped);
	close(ring->waiter);
}

size_t ring_level(const struct ring *ring)
{
	return __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE) - ring->position;
}

void ring_start_batch(struct ring *ring)
{
	ring->batch_end = ring->position + ring_level(ring);
}

static void ring_publish(struct ring *ring)
{
	ring->published = ring->position;
	__atomic_store_n(ring->consumer, ring->position, __ATOMIC_RELEASE);
}

const void *ring_next(struct ring *ring)
{
	if (ring->position - ring->published >= ring->size / 64)
		ring_publish(ring);

	while (ring->position != ring->batch_end) {
		const uint8_t *entry = ring->data + (ring->position & (ring->size - 1));
		uint32_t header = __atomic_load_n((const uint32_t *)entry, __ATOMIC_ACQUIRE);
		if (header & BPF_RINGBUF_BUSY_BIT)
			break;
		ring->position +=
			BPF_RINGBUF_HDR_SZ + roundup(header & ~BPF_RINGBUF_DISCARD_BIT, 8);
		if (!(header & BPF_RINGBUF_DISCARD_BIT))
			return entry + BPF_RINGBUF_HDR_SZ;
	}
	ring_publish(ring);
	return NULL;
}

void ring_wait(struct ring *ring, int milliseconds)
{
	epoll_wait(ring->waiter, &(struct epoll_event){ 0 }, 1, milliseconds);
}
