/*
 * Records on their way to the reader. What does not fit in the ring is counted.
 *
 * The ring is a plain array that the reader maps; capture/tracing/ring.h has the protocol. Sending
 * through the kernel's own ring buffer takes a lock and five calls, and cost four times as much.
 */
#pragma once

#include "capture/bpf/pieces.h"

#define READ_AHEAD 1024

static __always_inline void record_name(struct record *record, struct task_struct *task)
{
	__builtin_memcpy(record->comm, __builtin_assume_aligned(task->comm, 8), COMM_SIZE);
}

static __always_inline void record_sign(struct record *record, struct task_struct *task,
					const struct task_state *state)
{
	record->pid = state->pid;
	record->tid = state->tid;
	record_name(record, task);
}

static __always_inline uint64_t event_time(void)
{
	uint64_t now = bpf_ktime_get_ns();

	if (!shared.first_time)
		shared.first_time = now;
	return now;
}

static __always_inline void reader_wake(void)
{
	uint64_t nothing = 0;

	bpf_ringbuf_output(&doorbell, &nothing, sizeof nothing, BPF_RB_FORCE_WAKEUP);
}

/*
 * Takes a place in the ring, which must then be committed. Only `urgent` records may use the last
 * of it. Nobody waits or retries: room is asked for first, and only then is a position drawn.
 */
static __always_inline struct ring_entry *ring_claim(uint64_t size, bool urgent, uint64_t *position)
{
	uint32_t only = 0;
	uint8_t *data = bpf_map_lookup_elem(&ring, &only);
	if (!data)
		return NULL;

	uint64_t span = ring_span(size);
	uint64_t consumed = ONCE(shared.ring.consumed);
	uint64_t level = __sync_fetch_and_add(&shared.ring.admitted, span) + span - consumed;
	if (shared.wake_level && level > shared.wake_level) {
		shared.wake_level = 0;
		reader_wake();
	}
	if (level > (urgent ? config.ring_size : config.full_level)) {
		__sync_fetch_and_add(&shared.ring.admitted, -span);
		return NULL;
	}
	*position = __sync_fetch_and_add(&shared.ring.claimed, span);
	/* Nothing else would fetch these lines until a later record had to wait for them. */
	for (int line = 0; line < 3; line++)
		(void)ONCE(data[(*position + READ_AHEAD + line * CACHE_LINE) &
				(config.ring_size - 1)]);
	/* This mask also shows the verifier that the seal is aligned. */
	return (struct ring_entry *)(data + (*position & (config.ring_size - CACHE_LINE)));
}

static __always_inline void ring_commit(struct ring_entry *entry, uint64_t position, bool discard)
{
	uint64_t seal = (config.ring_secret ^ position) + discard;

	entry->record.lost = ONCE(shared.lost_calls);
#ifdef __TARGET_ARCH_x86 /* where stores are seen in order */
	barrier();
	ONCE(entry->seal) = seal;
#else
	__sync_lock_test_and_set(&entry->seal, seal);
#endif
}

/* `record` has its size set, and has at least SHORT_RECORD bytes that can be read. */
static __always_inline bool record_send(struct record *record, uint64_t size, bool urgent)
{
	uint64_t position;
	struct ring_entry *entry = ring_claim(size, urgent, &position);

	if (!entry)
		return false;
	record_copy(&entry->record, record, size);
	ring_commit(entry, position, false);
	return true;
}

/* For a small record on the stack. */
#define MESSAGE_SEND(message, urgent)              \
	((message)->head.size = sizeof *(message), \
	 record_send(&(message)->head, sizeof *(message), urgent))

static __always_inline void calls_lose(uint64_t count)
{
	__sync_fetch_and_add(&shared.lost_calls, count);
}

static __always_inline void notice_lose(void)
{
	__sync_fetch_and_add(&shared.lost_others, 1);
}
