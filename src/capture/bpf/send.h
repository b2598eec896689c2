/* Records on their way to the reader. What does not fit in the ring is counted. */
#pragma once

#include "capture/bpf/maps.h"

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

/*
 * A wakeup costs more than all the rest of tracing a call, so the reader is woken only for a
 * batch; it also looks by itself, on a timer. `urgent` records may use the last of the ring.
 */
static __always_inline bool record_send(struct record *record, uint64_t size, bool urgent)
{
	uint64_t level = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	uint64_t wakeup = BPF_RB_NO_WAKEUP;

	if (level > config.wake_level && shared.reader_asleep) {
		shared.reader_asleep = false;
		wakeup = BPF_RB_FORCE_WAKEUP;
	}
	if (level > config.full_level && !urgent)
		return false;
	record->size = size;
	record->lost = ONCE(shared.lost_calls);
	return !bpf_ringbuf_output(&ring, record, size, wakeup);
}

static __always_inline void calls_lose(uint64_t count)
{
	__sync_fetch_and_add(&shared.lost_calls, count);
}

static __always_inline void notice_send(struct record *record, uint64_t size)
{
	if (!record_send(record, size, true))
		__sync_fetch_and_add(&shared.lost_others, 1);
}

static __always_inline void reader_wake(void)
{
	void *nothing = bpf_ringbuf_reserve(&ring, 8, 0);

	if (nothing)
		bpf_ringbuf_discard(nothing, BPF_RB_FORCE_WAKEUP);
}
