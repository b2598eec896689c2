#include "capture/ptrace/reissue.h"

#include <sys/syscall.h>

#include "capture/ptrace/registers.h"

enum timeout {
	TIMEOUT_NONE,
	TIMEOUT_MILLISECONDS,
	TIMEOUT_POINTER, /* or NULL */
	TIMEOUT_ELSEWHERE,
};

/* Calls that have done nothing if they fail with EINTR. Sockets fail so if they have a timeout. */
static const struct fragile_call {
	int32_t number;
	enum timeout timeout;
	unsigned argument;
} fragile_calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, TIMEOUT_MILLISECONDS, 3 },
#endif
	{ SYS_epoll_pwait, TIMEOUT_MILLISECONDS, 3 }, { SYS_epoll_pwait2, TIMEOUT_POINTER, 3 },
	{ SYS_rt_sigtimedwait, TIMEOUT_POINTER, 2 },  { SYS_semtimedop, TIMEOUT_POINTER, 3 },
	{ SYS_io_getevents, TIMEOUT_POINTER, 4 },     { SYS_semop, TIMEOUT_NONE },
	{ SYS_io_uring_enter, TIMEOUT_ELSEWHERE },    { SYS_accept, TIMEOUT_ELSEWHERE },
	{ SYS_accept4, TIMEOUT_ELSEWHERE },	      { SYS_read, TIMEOUT_ELSEWHERE },
	{ SYS_recvfrom, TIMEOUT_ELSEWHERE },	      { SYS_recvmsg, TIMEOUT_ELSEWHERE },
};

static const struct fragile_call *fragile_call_find(uint32_t abi, int32_t number)
{
	for (size_t i = 0; abi == audit_abis[0] && i < COUNT_OF(fragile_calls); i++)
		if (fragile_calls[i].number == number)
			return &fragile_calls[i];
	return NULL;
}

static bool timeout_starts_over(const struct fragile_call *kind, const struct broken_call *call)
{
	return kind->timeout == TIMEOUT_ELSEWHERE ||
	       (kind->timeout == TIMEOUT_POINTER && call->arguments[kind->argument]);
}

void reissue_if_broken(struct tracing *tracing, struct tracee *tracee)
{
	struct __ptrace_syscall_info info;
	struct broken_call call;

	if (tracee->keeps_eintr || !registers_find_broken_call(tracee->tid, &call) ||
	    ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof info, &info) < 0)
		return;

	/* The attach comes once. Signals could keep a timeout that starts over from ever ending. */
	const struct fragile_call *kind = fragile_call_find(info.arch, call.number);
	if (!kind || (timeout_starts_over(kind, &call) && !tracee->unseen))
		return;
	registers_reissue_call(tracee->tid);
	tracee->result = -ERESTARTNOHAND;
	if (tracee->phase != TRACEE_IDLE)
		return;
	tracee->phase = TRACEE_INTERRUPTED;
	tracee->site =
		(struct call_site){ info.instruction_pointer, info.stack_pointer, call.number };
	tracee->start = tracing_now(tracing);
}

void reissue_shorten(const struct tracing *tracing, struct tracee *tracee,
		     const struct __ptrace_syscall_info *info)
{
	const struct fragile_call *kind = fragile_call_find(info->arch, (int32_t)info->entry.nr);

	if (!kind || kind->timeout != TIMEOUT_MILLISECONDS)
		return;

	uint64_t spent = (tracing_now(tracing) - tracee->start) / MILLISECOND;
	tracee->own_timeout = info->entry.args[kind->argument];
	int32_t timeout = (int32_t)tracee->own_timeout;
	tracee->shortened = timeout > 0;
	if (tracee->shortened)
		registers_set_argument(tracee->tid, kind->argument,
				       timeout - MIN(spent, (uint64_t)timeout));
}

void reissue_restore(struct tracee *tracee)
{
	if (tracee->shortened)
		registers_set_argument(
			tracee->tid,
			fragile_call_find(audit_abis[0], tracee->site.number)->argument,
			tracee->own_timeout);
	tracee->shortened = false;
}
