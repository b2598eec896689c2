/*
 * Summaries in the kernel. Each thread counts in a small cache of its own, so there are no atomics
 * and no table that can fill up. The reader adds up whatever is evicted.
 */
#pragma once

#include "abi/bucket.h"
#include "capture/bpf/send.h"

static __always_inline void tally_evict(struct task_struct *task, struct task_state *state,
					const struct tally *tally)
{
	struct {
		struct tally_record record;
		struct tally tally;
	} message = { { { sizeof message, RECORD_TALLIES }, state->tallies.record.cgroup },
		      *tally };

	record_sign(&message.record.head, task, state);
	if (!record_send(&message.record.head, sizeof message, false))
		calls_lose(tally->count);
}

static __always_inline bool tally_is_of(const struct tally *tally, const struct call_record *call,
					uint32_t error, uint64_t shift)
{
	return tally->number == call->number && tally->error == error &&
	       tally->abi == call->head.abi &&
	       (!EXTRA(spreads_tallies) || tally->least >> shift == call->duration >> shift);
}

/* Of two slots, so that calls that collide can take turns without evicting each other. */
static __always_inline struct tally *tally_choose(struct task_state *state, uint32_t error,
						  uint64_t shift)
{
	const struct call_record *call = &state->call;
	uint32_t bucket = EXTRA(spreads_tallies) ? bucket_at(call->duration, shift) : 0;
	uint32_t hash = (call->number + (error << 9) + (bucket << 21)) * 0x9e3779b1U;
	uint64_t slot = hash >> 27, other = (slot + 1 + (hash >> 20 & 15)) % TALLY_SLOTS;
	const struct tally *slots = state->tallies.slots;

	if (!tally_is_of(&slots[slot], call, error, shift) &&
	    (tally_is_of(&slots[other], call, error, shift) ||
	     slots[other].count < slots[slot].count))
		slot = other;
	OPAQUE(slot);
	return &state->tallies.slots[slot % TALLY_SLOTS];
}

/*
 * Moves those that are in use to the front, and returns how many calls they hold. The record's
 * size keeps the place: of a variable, the verifier would follow every value.
 */
static __always_inline uint64_t tallies_gather(struct task_state *state)
{
	struct record *head = &state->tallies.record.head;
	struct tally *slots = state->tallies.slots;
	uint64_t count = 0;

	head->size = sizeof state->tallies.record;
#pragma nounroll
	for (int i = 0; i < TALLY_SLOTS; i++) {
		struct tally tally = slots[i];
		uint64_t place = (ONCE(head->size) - sizeof state->tallies.record) / sizeof tally;
		OPAQUE(place);
		slots[i].count = 0;
		slots[place % TALLY_SLOTS] = tally;
		head->size += ((tally.count | -tally.count) >> 63) * sizeof tally;
		count += tally.count;
	}
	return count;
}

/* Returns false if the ring is full. `last_chance` then gives the calls up as lost. */
static __always_inline bool tallies_flush(struct task_struct *task, struct task_state *state,
					  bool last_chance)
{
	struct record *head = &state->tallies.record.head;
	uint64_t count = tallies_gather(state);

	if (!count)
		return true;
	head->kind = RECORD_TALLIES;
	record_sign(head, task, state);

	bool sent = record_send(head, size_limit(ONCE(head->size), sizeof state->tallies), false);
	if (!sent && !last_chance)
		return false;
	if (!sent)
		calls_lose(count);
#pragma nounroll
	for (int i = 0; i < TALLY_SLOTS; i++)
		state->tallies.slots[i].count = 0;
	return sent;
}

static __always_inline void tally_add(struct task_struct *task, struct task_state *state)
{
	const struct call_record *call = &state->call;
	uint32_t error = result_is_error(call->result) ? -call->result : 0;
	uint64_t duration = call->duration;
	uint64_t shift = EXTRA(spreads_tallies) ? bucket_shift(duration) : 0;

	/* A thread's tallies are all of one cgroup. */
	if (EXTRA(cgroups.noted) && state->cgroup != state->tallies.record.cgroup) {
		tallies_flush(task, state, true);
		state->tallies.record.cgroup = state->cgroup;
	}

	struct tally *tally = tally_choose(state, error, shift);
	/* Anything that could overflow the sum of squares gets a tally to itself. */
	if (tally->count && (!tally_is_of(tally, call, error, shift) ||
			     (duration | tally->most) >> 31 || tally->squares >> 63)) {
		tally_evict(task, state, tally);
		tally->count = 0;
	}
	if (!tally->count)
		*tally = (struct tally){ call->number, call->head.abi, error, .least = duration };
	tally->count++;
	tally->total += duration;
	tally->squares += duration * duration;
	if (duration < tally->least)
		tally->least = duration;
	if (duration > tally->most)
		tally->most = duration;
}
