#include "capture/sampling/aux_ring.h"

/* The `size` bytes before `head`. */
static void ring_copy(const struct aux_ring *ring, uint64_t head, size_t size, void *out)
{
	size_t start = (head - size) & (ring->size - 1), first = MIN(size, ring->size - start);

	memcpy(mempcpy(out, ring->data + start, first), ring->data, size - first);
}

static size_t ring_take(const struct aux_ring *ring, uint64_t head, size_t size, struct buffer *out)
{
	ring_copy(ring, head, size, buffer_reserve(out, size));
	out->size += size;
	return size;
}

size_t aux_ring_read(struct aux_ring *ring, struct buffer *out)
{
	uint64_t head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	size_t size = ring_take(ring, head, MIN(head - ring->position, ring->size), out);

	ring->fills += size >= ring->size - 1; /* the kernel keeps a byte spare */
	ring->position = head;
	__atomic_store_n(&ring->control->aux_tail, head, __ATOMIC_RELEASE);
	return size;
}

static bool bytes_are_zero(const uint8_t *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

/*
 * Here Intel PT's head is only a place in the ring, and nothing counts its laps. But a new ring is
 * all zeroes, so anything beyond the head is from an earlier lap.
 */
size_t aux_ring_snapshot(struct aux_ring *ring, uint64_t most, struct buffer *out)
{
	uint64_t head =
		__atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE) & (ring->size - 1);
	uint8_t last_bytes[sizeof ring->last_bytes];

	ring_copy(ring, head, sizeof last_bytes, last_bytes);
	if (head == ring->last_head && !memcmp(last_bytes, ring->last_bytes, sizeof last_bytes))
		return 0;
	ring->has_wrapped = ring->has_wrapped || head < ring->last_head ||
			    !bytes_are_zero(ring->data + head, ring->size - head);

	uint64_t held = ring->has_wrapped ? ring->size : head - ring->last_head;
	ring->position += held;
	ring->last_head = head;
	memcpy(ring->last_bytes, last_bytes, sizeof last_bytes);
	return ring_take(ring, head, MIN(held, most), out);
}
