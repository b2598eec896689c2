#include "hwtrace/traced_thread.h"

#define CALLS_MOST (1 << 20)
#define SEARCH_MOST 1024 /* frames that one return may leave, as after a longjmp */

void traced_thread_cleanup(struct traced_thread *thread)
{
	free(thread->calls.items);
	free(thread->branches.items);
}

void traced_thread_forget(struct traced_thread *thread)
{
	thread->calls.count = thread->branches.count = thread->branches_seen = 0;
}

static void call_open(struct traced_thread *thread, const struct path_step *step)
{
	typeof(thread->calls) *calls = &thread->calls;

	if (calls->count == CALLS_MOST) {
		calls->count /= 2;
		memcpy(calls->items, calls->items + calls->count,
		       calls->count * sizeof *calls->items);
	}
	*VECTOR_ADD(calls) = (struct open_call){ step->onward, step->flags & TRACED_END };
}

static void calls_close(struct traced_thread *thread, uint64_t target)
{
	size_t count = thread->calls.count;

	for (size_t i = count; i > count - MIN(count, SEARCH_MOST); i--) {
		if (thread->calls.items[i - 1].onward == target) {
			thread->calls.count = i - 1;
			return;
		}
	}
}

void traced_thread_follow_calls(struct traced_thread *thread, const struct path_step *step)
{
	typeof(thread->calls) *calls = &thread->calls;
	bool only_asks_address = step->to == step->onward;

	if (step->flags & TRACED_CALL && !only_asks_address)
		call_open(thread, step);
	else if (step->flags & TRACED_RETURN)
		calls_close(thread, step->to);
	else if (step->flags & TRACED_BEGIN && calls->count)
		calls->count -= calls->items[calls->count - 1].leaves_trace;
}

void traced_thread_add_branch(struct traced_thread *thread, const struct path_step *step,
			      size_t most)
{
	if (thread->branches.count < most)
		VECTOR_ADD(&thread->branches);
	thread->branches.items[thread->branches_seen++ % most] =
		(struct perf_branch_entry){ step->from, step->to,
					    .in_tx = !!(step->flags & TRACED_IN_TRANSACTION),
					    .abort = !!(step->flags & TRACED_ABORT) };
}

struct words traced_thread_callchain(const struct traced_thread *thread, uint64_t ip, size_t most,
				     word_list *room)
{
	size_t count = thread->calls.count;
	uint64_t last_context = 0;

	room->count = 0;
	for (size_t i = 0; i < MIN(count + 1, most); i++) {
		uint64_t address = i ? thread->calls.items[count - i].onward : ip;
		uint64_t context = ip_is_kernels(address) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		if (context != last_context)
			*VECTOR_ADD(room) = last_context = context;
		*VECTOR_ADD(room) = address;
	}
	return (struct words){ room->items, room->count };
}

struct words traced_thread_branches(const struct traced_thread *thread, word_list *room)
{
	size_t count = thread->branches.count;

	room->count = 0;
	for (size_t i = 1; i <= count; i++) {
		uint64_t words[3];
		memcpy(words, &thread->branches.items[(thread->branches_seen - i) % count],
		       sizeof words);
		for (size_t j = 0; j < COUNT_OF(words); j++)
			*VECTOR_ADD(room) = words[j];
	}
	return (struct words){ room->items, room->count };
}
