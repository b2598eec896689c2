#include "capture/ptrace/attach.h"

#include <errno.h>

#include "capture/proc.h"
#include "host/ptrace_support.h"
#include "host/system.h"

/* With TRACESYSGOOD, a stop at a call does not turn into a SIGTRAP if sonde dies. */
#define OPTIONS_ALWAYS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)
#define OPTIONS_FOLLOW (PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK)
/* With no tracer, each call that the filter picks would fail. */
#define OPTIONS_FILTER (PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL)
#define MOST_PASSES 10000

/* For a thread that is blocked, the file has the number, six arguments, sp and ip. */
static void sleeper_note(struct tracee *tracee)
{
	AUTO_FREE char *line = system_read("/proc/%u/syscall", tracee->tid);
	uint64_t words[9];
	char *at = line;

	if (!line || *line == '-' || !strncmp(line, "running", strlen("running")))
		return;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = strtoull(at, &at, 0);
	tracee->site = (struct call_site){ words[8], words[7], (int32_t)words[0] };
	tracee->phase = TRACEE_ASLEEP;
}

static void tracee_rouse(struct tracing *tracing, struct tracee *tracee)
{
	if (!tracee_is_shown(tracing, tracee))
		return;
	if (!tracee->armed && tracee->phase == TRACEE_IDLE)
		sleeper_note(tracee);
	tracee->unseen = true;
	tracing->unseen++;
	tracee_request(PTRACE_INTERRUPT, tracee->tid, 0, 0);
}

/* The kernel refuses a thread that has ended, and one that it has given us with its creator. */
static bool refusal_is_harmless(uint32_t tid)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", tid);

	return !status || strchr("ZX", system_field(status, "State")[1]) ||
	       proc_number(status, "TracerPid") == (uint32_t)gettid();
}

static struct error *thread_seize(struct tracing *tracing, uint32_t tid, bool alone)
{
	unsigned options = OPTIONS_ALWAYS | (alone ? 0 : OPTIONS_FOLLOW) |
			   (tracing->filters ? OPTIONS_FILTER : 0);

	if (map_get(&tracing->tracees, tid))
		return NULL;
	if (tracee_request(PTRACE_SEIZE, tid, 0, options)) {
		int cause = errno;
		return refusal_is_harmless(tid) ? NULL : ptrace_support_explain("", tid, cause);
	}

	struct tracee *tracee = tracee_add(tracing, tid);
	tracee->alone = alone;
	tracee->armed = tid == (uint32_t)tracing->target->command;
	tracee_rouse(tracing, tracee);
	return NULL;
}

/* When a thread ends while the list is read, the kernel may leave out others that have not. */
static bool list_is_whole(uint32_t pid, const id_list *threads)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", pid);

	return !status || proc_number(status, "Threads") <= threads->count;
}

/*
 * A thread that has not been seized may start another, even if it ends before its own turn. So the
 * list is read until it is whole and holds no new thread; twice, since one that was listed and has
 * ended since makes up for one that was left out.
 */
static struct error *process_seize(struct tracing *tracing, uint32_t pid)
{
	AUTO(map) struct map met = { 0 };

	for (int pass = 0, calm = 0; pass < MOST_PASSES; pass++) {
		AUTO(id_list) id_list threads = proc_threads(pid);
		size_t before = met.count;
		VECTOR_EACH(tid, &threads)
			if (!map_put(&met, *tid, tracing))
				TRY(thread_seize(tracing, *tid, false));
		calm = met.count == before && list_is_whole(pid, &threads) ? calm + 1 : 0;
		if (calm == 2)
			return NULL;
	}
	tracing->doubts.lost_tasks++;
	return NULL;
}

static struct error *process_check(uint32_t pid)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", pid);

	if (proc_number(status, "Tgid") == pid && system_process_runs(pid))
		return NULL;
	struct error *error = error_new("there is no running process %u", pid);
	return status ? error_hint(error,
				   "it has ended, or it is a thread: give a thread's id to -t")
		      : error;
}

struct error *attach_target(struct tracing *tracing)
{
	const struct target *target = tracing->target;

	if (target->command)
		TRY(thread_seize(tracing, target->command, false));
	VECTOR_EACH(pid, &target->pids) {
		TRY(process_check(*pid));
		TRY(process_seize(tracing, *pid));
	}
	VECTOR_EACH(tid, &target->tids) {
		TRY(thread_seize(tracing, *tid, true));
		if (!map_get(&tracing->tracees, *tid))
			return error_new("there is no running thread %u", *tid);
	}
	return NULL;
}

void attach_begin(struct tracing *tracing)
{
	tracing->since = tracing_now(tracing);
	MAP_EACH(entry, &tracing->tracees)
		tracee_rouse(tracing, entry->value);
}

/* A clone() that was under way at the attach is not followed. Once all have stopped, none is. */
void attach_confirm(struct tracing *tracing, struct tracee *tracee)
{
	if (!tracee->unseen)
		return;
	tracee->unseen = false;
	if (--tracing->unseen)
		return;
	VECTOR_EACH(pid, &tracing->target->pids) {
		AUTO(error)
		struct error *refusal =
			map_get(&tracing->tracees, *pid) ? process_seize(tracing, *pid) : NULL;
		tracing->doubts.lost_tasks += refusal != NULL;
	}
}

bool attach_is_confirmed(const struct tracing *tracing)
{
	return !tracing->unseen || !tracing->target->pids.count;
}
