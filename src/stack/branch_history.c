#include "stack/branch_history.h"

#define CALL_SIZE_MOST 8 /* bytes, of the usual encodings */
#define LOOP_MOST 32	 /* branches */

static bool runs_equal(const struct folded_branch *a, const struct folded_branch *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a[i].branch->from != b[i].branch->from || a[i].branch->to != b[i].branch->to)
			return false;
	return true;
}

/* How many branches at the end repeat those just before them. */
static size_t repeat_length(const struct branch_history *history)
{
	const struct folded_branch *end = history->branches.items + history->branches.count;

	for (size_t length = 1; length <= MIN(history->branches.count / 2, LOOP_MOST); length++)
		if (runs_equal(end - length, end - 2 * length, length))
			return length;
	return 0;
}

static void repeat_fold(struct branch_history *history, size_t length)
{
	history->branches.count -= length;

	struct folded_branch *round = history->branches.items + history->branches.count;
	struct folded_branch *head = round - length;
	head->iterations++;
	for (size_t i = 0; i < length; i++)
		head->iteration_cycles += round[i].branch->cycles + round[i].iteration_cycles;
}

void branch_history_fill(struct branch_history *history, struct branches branches)
{
	history->branches.count = 0;
	for (size_t i = 0; i < branches.count; i++) {
		if (!branches.items[i].from && !branches.items[i].to)
			continue; /* a register that has not been used yet */
		*VECTOR_ADD(&history->branches) = (struct folded_branch){ &branches.items[i] };

		size_t length = repeat_length(history);
		if (length)
			repeat_fold(history, length);
	}
}

bool branch_returns_to(const struct perf_branch_entry *branch, uint64_t address)
{
	return address - branch->from - 1 < CALL_SIZE_MOST;
}
