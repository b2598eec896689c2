#include "capture/tracing/ring.h"

#include <sys/mman.h>

#define MAPPED_STEP (256 << 10)

uint64_t ring_claimed(const struct ring *ring)
{
	return __atomic_load_n(&ring->positions->claimed, __ATOMIC_ACQUIRE);
}

uint64_t ring_level(const struct ring *ring)
{
	return ring_claimed(ring) - ring->position;
}

void ring_start_batch(struct ring *ring)
{
	ring->batch_end = ring->position + ring_level(ring);
}

/* Recent kernels map the ring a page at each fault, unless they are asked for more. */
static void ring_map_ahead(struct ring *ring)
{
	uint64_t wanted = MIN(roundup(ring->position + 2 * PAGE_BYTES, MAPPED_STEP), ring->size);

	if (wanted <= ring->mapped)
		return;
	madvise((void *)(ring->data + ring->mapped), wanted - ring->mapped, MADV_POPULATE_READ);
	ring->mapped = wanted;
}

static void ring_publish(struct ring *ring)
{
	ring->published = ring->position;
	__atomic_store_n(&ring->positions->consumed, ring->position, __ATOMIC_RELEASE);
}

/* Every line comes from another core's cache, and a stack is read in leaps: keep a page ahead. */
static void ring_prefetch(const struct ring *ring, uint64_t span)
{
	uint64_t end = MIN(ring->position + PAGE_BYTES, ring->batch_end);

	for (uint64_t at = ring->position + PAGE_BYTES - MIN(span, PAGE_BYTES); at < end;
	     at += CACHE_LINE)
		PREFETCH(ring->data + (at & (ring->size - 1)));
}

const struct record *ring_next(struct ring *ring)
{
	if (ring->position - ring->published >= ring->size / 64)
		ring_publish(ring);

	while (ring->position != ring->batch_end) {
		ring_map_ahead(ring);

		const struct ring_entry *entry =
			(const void *)(ring->data + (ring->position & (ring->size - 1)));
		uint64_t seal = __atomic_load_n(&entry->seal, __ATOMIC_ACQUIRE);
		uint64_t discarded = seal - (ring->secret ^ ring->position);
		if (discarded > 1)
			break;
		ring->position += ring_span(entry->record.size);
		ring_prefetch(ring, ring_span(entry->record.size));
		if (!discarded)
			return &entry->record;
	}
	ring_publish(ring);
	return NULL;
}
