/* What is known of a traced thread's past: the calls that it is in, and its last branches. */
#pragma once

#include "abi/perf_record.h"
#include "hwtrace/path.h"

struct open_call {
	uint64_t onward;
	bool leaves_trace; /* so its return is not seen, but the trace begins again */
};

/* All zeroes but for the ids is one that knows nothing. */
struct history {
	uint32_t pid, tid;
	VECTOR(struct open_call) calls;
	VECTOR(struct perf_branch_entry) branches; /* a ring, once it is full */
	size_t branches_seen;
};

typedef VECTOR(uint64_t) word_list;

void history_cleanup(struct history *history);
void history_forget(struct history *history);

/* Both are for a step with TRACED_BRANCH. `most` must always be the same. */
void history_follow_calls(struct history *history, const struct path_step *step);
void history_add_branch(struct history *history, const struct path_step *step, size_t most);

/* As a sample has them. Each replaces what `room` holds. */
struct words history_callchain(const struct history *history, uint64_t ip, size_t most,
			       word_list *room);
struct words history_branches(const struct history *history, word_list *room);
