#include "hwtrace/history.h"

#define CALLS_MOST (1 << 20)
#define SEARCH_MOST 1024 /* frames that one return may leave, as after a longjmp */

void history_cleanup(struct history *history)
{
	free(history->calls.items);
	free(history->branches.items);
}

void history_forget(struct history *history)
{
	history->calls.count = history->branches.count = history->branches_seen = 0;
}

static void call_open(struct history *history, const struct path_step *step)
{
	typeof(history->calls) *calls = &history->calls;

	if (calls->count == CALLS_MOST) {
		calls->count /= 2;
		memcpy(calls->items, calls->items + calls->count,
		       calls->count * sizeof *calls->items);
	}
	*VECTOR_ADD(calls) = (struct open_call){ step->onward, step->flags & TRACED_END };
}

static void calls_close(struct history *history, uint64_t target)
{
	size_t count = history->calls.count;

	for (size_t i = count; i > count - MIN(count, SEARCH_MOST); i--) {
		if (history->calls.items[i - 1].onward == target) {
			history->calls.count = i - 1;
			return;
		}
	}
}

void history_follow_calls(struct history *history, const struct path_step *step)
{
	typeof(history->calls) *calls = &history->calls;
	bool only_asks_address = step->to == step->onward;

	if (step->flags & TRACED_CALL && !only_asks_address)
		call_open(history, step);
	else if (step->flags & TRACED_RETURN)
		calls_close(history, step->to);
	else if (step->flags & TRACED_BEGIN && calls->count)
		calls->count -= calls->items[calls->count - 1].leaves_trace;
}

void history_add_branch(struct history *history, const struct path_step *step, size_t most)
{
	if (history->branches.count < most)
		VECTOR_ADD(&history->branches);
	history->branches.items[history->branches_seen++ % most] =
		(struct perf_branch_entry){ step->from, step->to,
					    .in_tx = !!(step->flags & TRACED_IN_TRANSACTION),
					    .abort = !!(step->flags & TRACED_ABORT) };
}

struct words history_callchain(const struct history *history, uint64_t ip, size_t most,
			       word_list *room)
{
	size_t count = history->calls.count;
	uint64_t last_context = 0;

	room->count = 0;
	for (size_t i = 0; i < MIN(count + 1, most); i++) {
		uint64_t address = i ? history->calls.items[count - i].onward : ip;
		uint64_t context = ip_is_kernels(address) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		if (context != last_context)
			*VECTOR_ADD(room) = last_context = context;
		*VECTOR_ADD(room) = address;
	}
	return (struct words){ room->items, room->count };
}

struct words history_branches(const struct history *history, word_list *room)
{
	size_t count = history->branches.count;

	room->count = 0;
	for (size_t i = 1; i <= count; i++) {
		uint64_t words[3];
		memcpy(words, &history->branches.items[(history->branches_seen - i) % count],
		       sizeof words);
		for (size_t j = 0; j < COUNT_OF(words); j++)
			*VECTOR_ADD(room) = words[j];
	}
	return (struct words){ room->items, room->count };
}
