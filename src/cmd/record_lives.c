#include "cmd/record_lives.h"

#include "analysis/wait_reason.h"
#include "cmd/record_stack.h"

/* A sample's fixed part, the reason and the kernel's frames leave this many words. */
#define CHAIN_ROOM (UINT16_MAX / 8 - NOTE_KERNEL_FRAMES - 32)
/* Samples come a little early or late, so a thread must be short of several to be owed any. */
#define OWED_SAMPLES 8
#define LONGEST_SWITCH 20000 /* nanoseconds */

enum state {
	RUNNING,
	RUNNABLE,
	BLOCKED,
};

struct life {
	uint32_t pid, tid, cpu;
	enum state state;
	uint64_t since;
	bool is_adopted; /* and no record has told its state yet */
	bool is_woken;	 /* already, though it has yet to leave its CPU */
	int64_t owed;	 /* its time on a CPU, less what its samples stand for */
	uint64_t period; /* of its latest sample */

	/* From the note of its wait: a place for the reason, and the stack. Empty without one. */
	struct buffer chain;
	uint64_t reason, noted_until;
	enum cut cut;
	bool is_futex;
};

static const struct virtual_frame unseen = { VIRTUAL_BLOCKED, "[blocked: not seen]", "[waiting]" },
				  lost = { VIRTUAL_BLOCKED, "[records lost]", "[waiting]" },
				  runnable = { VIRTUAL_RUNNABLE, "[waiting for a CPU]",
					       "[waiting]" },
				  unsampled = { VIRTUAL_UNSAMPLED, "[running: not sampled]",
						"[unsampled]" };

static void chain_start(struct buffer *chain, uint64_t address)
{
	chain->size = 0;
	callchain_add_virtual(chain, (struct words){ &address, 1 });
}

static struct life_span span_of(const struct life *life, uint64_t length,
				const struct buffer *chain)
{
	return (struct life_span){ WALL_OFF_CPU, life->pid, life->tid,		life->cpu,
				   length,	 1,	    buffer_bytes(chain) };
}

/* One with no stack. */
static void bare_span_add(struct lives *lives, const struct life *life, uint64_t length,
			  const struct virtual_frame *frame)
{
	chain_start(&lives->bare_chain, virtual_names_address(lives->virtuals, frame));
	lives->bare_chain.size -= sizeof(uint64_t); /* a context that nothing follows */

	struct life_span span = span_of(life, length, &lives->bare_chain);
	span.event = frame == &unsampled ? WALL_UNSAMPLED : WALL_OFF_CPU;
	spans_add(&lives->spans, &span, lives->now);
}

static void wait_end(struct lives *lives, struct life *life, uint64_t length, uint32_t waker)
{
	bool is_blocked = life->state == BLOCKED;

	lives->blocked += is_blocked ? length : 0;
	if (!life->chain.size || life->noted_until > lives->now || (is_blocked && !life->reason)) {
		lives->unseen += is_blocked ? length : 0;
		bare_span_add(lives, life, length, is_blocked ? &unseen : &runnable);
		return;
	}
	struct life_span span = span_of(life, length, &life->chain);
	span.waker = waker;
	span.waker_chain = waker ? buffer_bytes(&lives->waker_chain) : (struct bytes){ 0 };
	((uint64_t *)life->chain.data)[1] =
		is_blocked ? life->reason : virtual_names_address(lives->virtuals, &runnable);
	lives->stacks[life->cut]++;
	spans_add(&lives->spans, &span, lives->now);
}

static uint64_t life_advance(const struct lives *lives, struct life *life)
{
	uint64_t length = lives->now - MIN(life->since, lives->now);

	life->since += length;
	return length;
}

/*
 * The sampling clock runs on while its thread is switched in and out, which switch records count as
 * waiting. What samples have claimed already must not be counted a second time.
 */
static uint64_t wait_trim(struct life *life, uint64_t length)
{
	uint64_t claimed = MIN((uint64_t)MAX(-life->owed, 0), MIN(length, LONGEST_SWITCH));

	life->owed += (int64_t)claimed;
	return length - claimed;
}

static void life_change(struct lives *lives, struct life *life, enum state state, uint32_t waker)
{
	uint64_t length = life_advance(lives, life);

	if (life->state == RUNNING)
		life->owed += (int64_t)length;
	else if ((length = wait_trim(life, length)))
		wait_end(lives, life, length, waker);
	life->state = state;
}

static void debt_pay(struct lives *lives, struct life *life, uint64_t tolerated)
{
	if (life->owed <= (int64_t)tolerated)
		return;
	bare_span_add(lives, life, life->owed, &unsampled);
	life->owed = 0;
}

static void life_settle(struct lives *lives, struct life *life)
{
	life_change(lives, life, life->state, 0);
	debt_pay(lives, life, 0);
}

static void life_free(struct life *life)
{
	buffer_cleanup(&life->chain);
	free(life);
}

static void life_end(struct lives *lives, struct life *life)
{
	life_settle(lives, life);
	life_free(map_remove(&lives->threads, life->tid));
}

static struct life *life_begin(struct lives *lives, uint32_t pid, uint32_t tid, enum state state)
{
	struct life *life = NEW(struct life), *namesake;

	*life = (struct life){ pid, tid, .state = state, .since = lives->now,
			       .period = MILLISECOND };
	if ((namesake = map_put(&lives->threads, tid, life)))
		life_free(namesake);
	return life;
}

void lives_adopt(struct lives *lives, uint32_t pid, uint32_t tid, uint64_t since)
{
	struct life *life = life_begin(lives, pid, tid, BLOCKED);

	life->since = since;
	life->is_adopted = true;
}

void lives_cleanup(struct lives *lives)
{
	MAP_EACH(entry, &lives->threads)
		life_free(entry->value);
	map_cleanup(&lives->threads);
	spans_cleanup(&lives->spans);
	buffer_cleanup(&lives->text);
	buffer_cleanup(&lives->waker_chain);
	buffer_cleanup(&lives->bare_chain);
}

static enum cut note_unwind(struct lives *lives, const struct wait_note *note, uint32_t tid,
			    struct buffer *out)
{
	uint64_t kernel[1 + NOTE_KERNEL_FRAMES] = { PERF_CONTEXT_KERNEL };
	size_t count = lives->has_kernel && note->kernel_frames ? 1 + note->kernel_frames : 0;
	const struct perf_record record = {
		&(struct perf_event_header){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL },
		lives->spans.events[WALL_OFF_CPU],
		note->time,
		note->pid,
		tid,
		.sample = { .callchain = { kernel, count },
			    .user_registers = { note->register_abi,
						note->register_mask,
						{ note->registers,
						  __builtin_popcountll(note->register_mask) } },
			    .stack = { (const uint8_t *)(note->words + note->kernel_frames),
				       note->stack_size },
			    .stack_asked = note->stack_size },
	};

	memcpy(kernel + 1, note->words, note->kernel_frames * sizeof *kernel);
	buffer_add(out, kernel, count * sizeof *kernel);
	return callchain_add_unwound(out, python_feed_exact_stack(lives->python, &record),
				     CHAIN_ROOM);
}

static uint64_t reason_address(struct lives *lives, const struct wait_note *note)
{
	lives->text.size = 0;
	buffer_add_string(&lives->text, "[blocked: ");
	wait_reason(&lives->text, note, lives->machine, &lives->threads);
	buffer_add(&lives->text, "]", sizeof "]");
	return virtual_names_address(
		lives->virtuals,
		&(struct virtual_frame){ VIRTUAL_BLOCKED, lives->text.data, "[waiting]" });
}

static void waking_take(struct lives *lives, struct life *life, const struct wait_note *note)
{
	lives->waker_chain.size = 0;
	if (life->state == BLOCKED && life->is_futex && note->waker)
		note_unwind(lives, note, note->waker, &lives->waker_chain);
	if (life->state == BLOCKED && life->is_adopted && !life->chain.size)
		life->state = RUNNABLE; /* it was found awake, and may well have been all along */
	else if (life->state == BLOCKED)
		life_change(lives, life, RUNNABLE, lives->waker_chain.size ? note->waker : 0);
	else
		life->is_woken = life->chain.size;
}

void lives_take_note(struct lives *lives, const struct wait_note *note)
{
	struct life *life = map_get(&lives->threads, note->tid);

	lives->now = MAX(lives->now, note->time);
	if (life && note->kind == NOTE_WOKEN) {
		waking_take(lives, life, note);
	} else if (life) {
		life->reason = note->kind == NOTE_PREEMPTED ? 0 : reason_address(lives, note);
		life->is_futex = wait_is_for_futex(note);
		life->is_woken = false;
		life->noted_until = note->until;
		chain_start(&life->chain, life->reason);
		life->cut = note_unwind(lives, note, note->tid, &life->chain);
	}
}

/* For a record that only a thread in the other state can cause. */
static void state_correct(struct lives *lives, struct life *life, enum state state)
{
	if (!life->is_adopted)
		bare_span_add(lives, life, life_advance(lives, life), &lost);
	life->state = state;
}

static void switch_take(struct lives *lives, struct life *life, uint16_t misc)
{
	if (misc & PERF_RECORD_MISC_SWITCH_OUT) {
		bool is_ready = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT || life->is_woken;
		life_change(lives, life, is_ready ? RUNNABLE : BLOCKED, 0);
		debt_pay(lives, life, OWED_SAMPLES * life->period);
		return;
	}
	if (life->state == RUNNING)
		state_correct(lives, life, RUNNABLE);
	life_change(lives, life, RUNNING, 0);
	life->chain.size = 0;
	life->is_woken = false;
}

static void sample_take(struct lives *lives, struct life *life, const struct perf_record *sample)
{
	life_change(lives, life, RUNNING, 0);
	life->period = sample_nanoseconds(sample);
	life->owed -= (int64_t)life->period;
	debt_pay(lives, life, OWED_SAMPLES * life->period);
}

/* The thread that executes a program takes its leader's id, and its own is never heard of again. */
static void exec_take(struct lives *lives, const struct perf_record *record)
{
	struct life *former = NULL;

	MAP_EACH(entry, &lives->threads)
		if (((struct life *)entry->value)->pid == record->pid)
			former = entry->value;
	if (former)
		life_end(lives, former);
	if (former || !lives->threads.count)
		life_begin(lives, record->pid, record->tid, RUNNING);
}

static void running_take(struct lives *lives, struct life *life, const struct perf_record *record)
{
	const struct perf_event_header *header = record->header;
	bool is_switch = perf_record_is_switch(record);

	if (life->state != RUNNING && (!is_switch || header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		state_correct(lives, life, RUNNING);
	if (is_switch)
		switch_take(lives, life, header->misc);
	else if (header->type == PERF_RECORD_SAMPLE)
		sample_take(lives, life, record);
	life->cpu = record->cpu;
	life->is_adopted = false;
	if (header->type == PERF_RECORD_EXIT)
		life_end(lives, life);
}

void lives_take_record(struct lives *lives, const struct perf_record *record)
{
	uint32_t type = record->header->type;
	struct life *life = map_get(&lives->threads, record->tid);
	bool is_exec = perf_record_is_exec(record);

	if (!record->time)
		return;
	lives->now = MAX(lives->now, record->time);
	if (type == PERF_RECORD_FORK && lives->inherits &&
	    map_get(&lives->threads, record->parent.tid))
		life_begin(lives, record->pid, record->tid, RUNNABLE);
	else if (is_exec && !life)
		exec_take(lives, record);
	else if (life && (perf_record_is_switch(record) || type == PERF_RECORD_EXIT ||
			  (type == PERF_RECORD_SAMPLE && record->event == lives->clock)))
		running_take(lives, life, record);
	/* A reader names a sample by the mappings and the thread's name of its time. */
	spans_release(&lives->spans, lives->now,
		      type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
			      type == PERF_RECORD_EXIT);
}

void lives_settle(struct lives *lives, uint64_t time)
{
	lives->now = MAX(lives->now, time);
	MAP_EACH(entry, &lives->threads)
		life_settle(lives, entry->value);
	spans_release(&lives->spans, lives->now, true);
}
