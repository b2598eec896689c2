/*
 * The entries and returns of probed functions, as whole calls.
 *
 * A return belongs to the open call of its thread and function whose stack pointer it restores, and
 * to no other. So a call that was left by longjmp, or whose return the kernel did not watch, is
 * given as that, and no call is paired across a loss. One thread uses them.
 */
#pragma once

#include "abi/source.h"
#include "analysis/probed_function.h"
#include "stack/walk.h"

enum call_end {
	END_RETURNED,
	END_UNWATCHED, /* its function's returns are not watched */
	END_NO_RETURN, /* it was jumped out of, or its thread or its program ended in it */
	END_LEFT,      /* that, or it made a tail call, which is not followed */
	END_TOO_DEEP,  /* the kernel watches only so many returns at once */
	END_LOST,      /* its return may have been */
	END_RUNNING,   /* the trace ended first */
};

struct function_call {
	struct record head; /* RECORD_FUNCTION. With CALL_UNTIMED, only its return was seen. */
	const struct probed_function *function;
	enum call_end end;
	uint64_t duration;
	uint64_t cgroup;
	struct bytes entry, exit; /* the payloads */
	struct stack stack;	  /* at its entry */
};

static inline const struct function_call *record_function_call(const struct record *record)
{
	return record->kind == RECORD_FUNCTION ? (const struct function_call *)record : NULL;
}

static inline bool function_call_is_timed(const struct function_call *call)
{
	return call->end == END_RETURNED && !(call->head.flags & CALL_UNTIMED);
}

struct function_calls;

/* Both are borrowed. */
struct function_calls *function_calls_new(struct machine *machine, struct walker *walker);
void function_calls_free(struct function_calls *calls);
DEFINE_CLEANUP(function_calls, struct function_calls, function_calls_free)

/* All are borrowed. `exit` may be NULL. */
void function_calls_watch(struct function_calls *calls, const struct probed_function *function,
			  const struct perf_event *entry, const struct perf_event *exit);

/* To be shown every record, in order. */
void function_calls_take(struct function_calls *calls, const struct record *record);
/* Events stop one by one, so from this time on, an entry may lack its return for no reason. */
void function_calls_stop_at(struct function_calls *calls, uint64_t time);
/* Ends those that are open. */
void function_calls_finish(struct function_calls *calls);

/* A call that has ended, or NULL. Valid until the next call, and as long as the last record. */
const struct function_call *function_calls_next(struct function_calls *calls);

/* As walker_stack(), but it sees through the return addresses that return probes have replaced. */
struct stack function_calls_walk(struct function_calls *calls, const struct perf_record *sample);
