/* What is known of a traced thread's past: the calls that it is in, and its last branches. */
#pragma once

#include "abi/perf_record.h"
#include "hwtrace/path.h"

struct open_call {
	uint64_t onward;
	bool leaves_trace; /* so its return is not seen, but the trace begins again */
};

/* All zeroes but for the ids is one that knows nothing. */
struct traced_thread {
	uint32_t pid, tid;
	VECTOR(struct open_call) calls;
	VECTOR(struct perf_branch_entry) branches; /* a ring, once it is full */
	size_t branches_seen;
};

typedef VECTOR(uint64_t) word_list;

void traced_thread_cleanup(struct traced_thread *thread);
void traced_thread_forget(struct traced_thread *thread);

/* Both are for a step with TRACED_BRANCH. `most` must always be the same. */
void traced_thread_follow_calls(struct traced_thread *thread, const struct path_step *step);
void traced_thread_add_branch(struct traced_thread *thread, const struct path_step *step,
			      size_t most);

/* As a sample has them. Each replaces what `room` holds. */
struct words traced_thread_callchain(const struct traced_thread *thread, uint64_t ip, size_t most,
				     word_list *room);
struct words traced_thread_branches(const struct traced_thread *thread, word_list *room);
