#include "capture/ptrace/stops.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "capture/ptrace/attach.h"
#include "capture/ptrace/calls.h"
#include "capture/ptrace/filter.h"
#include "capture/ptrace/registers.h"
#include "capture/ptrace/reissue.h"
#include "host/system.h"

#define STOP_AT_CALL (SIGTRAP | 0x80)

#define BIT(signal) (UINT64_C(1) << ((signal)-1))
/* What signals do by default. The rest kill at once. */
#define SIGNALS_IGNORED (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH))
#define SIGNALS_STOPPING (BIT(SIGSTOP) | BIT(SIGTSTP) | BIT(SIGTTIN) | BIT(SIGTTOU))
#define SIGNALS_DUMPING                                                                         \
	(BIT(SIGQUIT) | BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGABRT) | BIT(SIGBUS) | BIT(SIGFPE) | \
	 BIT(SIGSEGV) | BIT(SIGXCPU) | BIT(SIGXFSZ) | BIT(SIGSYS))

static bool notice_is_wanted(struct tracing *tracing, const struct tracee *tracee)
{
	return tracing->notices && tracee_is_shown(tracing, tracee) && !tracee->armed;
}

static void notice_send(struct tracing *tracing, const struct record *record)
{
	if (!tracing->first_time && !(record->flags & EXIT_UNSELECTED))
		tracing->first_time = record->time;
	buffer_add(&tracing->records, record, record->size);
}

static void on_signal(struct tracing *tracing, struct tracee *tracee, int signal)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", tracee->tid);
	uint64_t caught = strtoull(system_field(status, "SigCgt"), NULL, 16);
	uint64_t ignored = strtoull(system_field(status, "SigIgn"), NULL, 16) | SIGNALS_IGNORED;
	siginfo_t info;

	if (BIT(signal) & ignored &
	    ~caught) { /* untraced, it would have been dropped as it was sent */
		reissue_if_broken(tracing, tracee);
		return;
	}
	if (BIT(signal) & (caught | SIGNALS_STOPPING | SIGNALS_DUMPING))
		call_yield(tracing, tracee, BIT(signal) & caught);
	if (!notice_is_wanted(tracing, tracee) ||
	    ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info))
		return;

	struct signal_record record = { tracee_sign(tracing, tracee, RECORD_SIGNAL,
						    sizeof record) };
	memcpy(record.info, &info, sizeof record.info);
	notice_send(tracing, &record.head);
}

static bool tracee_is_superseded(const struct tracing *tracing, const struct tracee *leader)
{
	if (!leader->rivalled)
		return false;
	MAP_EACH(entry, &tracing->tracees) {
		const struct tracee *other = entry->value;
		if (other != leader && other->pid == leader->pid &&
		    other->phase == TRACEE_CALLING && other->trait == TRAIT_EXECUTES)
			return true;
	}
	return false;
}

static void on_exit_of(struct tracing *tracing, struct tracee *tracee, uint64_t status)
{
	call_abandon(tracing, tracee);
	if (tracee_is_shown(tracing, tracee) && !tracee->armed) {
		struct exit_record record = {
			tracee_sign(tracing, tracee, RECORD_EXIT, sizeof record), status
		};
		if (!tracing->notices)
			record.head.flags = EXIT_UNSELECTED;
		else if (!status && tracee_is_superseded(tracing, tracee))
			record.head.flags = EXIT_SUPERSEDED;
		notice_send(tracing, &record.head);
	}
	tracee->ended = true;
}

static uint32_t effective_id(const char *status, const char *key)
{
	char *rest;

	strtoul(system_field(status, key), &rest, 10);
	return strtoul(rest, NULL, 10);
}

/* The kernel ignores the set-id bits for a tracer without privilege, and under no_new_privs. */
static void privilege_check(struct tracing *tracing, const struct tracee *tracee)
{
	AUTO_FREE char *program = string_format("/proc/%u/exe", tracee->tid);
	struct statvfs mount;
	struct stat file;

	if (tracing->doubts.demoted_pid || stat(program, &file) ||
	    !(file.st_mode & (S_ISUID | S_ISGID)) || statvfs(program, &mount) ||
	    mount.f_flag & ST_NOSUID)
		return;

	AUTO_FREE char *status = system_read("/proc/%u/status", tracee->tid);
	if ((file.st_mode & S_ISUID && effective_id(status, "Uid") != file.st_uid) ||
	    (file.st_mode & S_ISGID && effective_id(status, "Gid") != file.st_gid))
		tracing->doubts.demoted_pid = tracee->pid;
}

/* The stop comes under the leader's id, whichever thread made the call. Returns that thread. */
static struct tracee *on_exec(struct tracing *tracing, struct tracee *leader)
{
	unsigned long former = leader->tid;

	ptrace(PTRACE_GETEVENTMSG, leader->tid, NULL, &former);
	struct tracee *tracee = map_get(&tracing->tracees, former) ?: leader;
	if (tracee != leader) {
		on_exit_of(tracing, leader, 0);
		tracee_remove(tracing, leader);
		tracee_promote(tracing, tracee);
	}
	call_executed(tracing, tracee);
	privilege_check(tracing, tracee);
	return tracee;
}

/*
 * The program has a filter of its own, whose refusals outrank our stops. From now on it stops at
 * the entry of each call, which comes before any filter. The call may have covered other threads.
 */
static void filter_distrust(struct tracing *tracing, const struct tracee *caller)
{
	MAP_EACH(entry, &tracing->tracees) {
		struct tracee *tracee = entry->value;
		if (tracee->pid != caller->pid || !tracee->filtered)
			continue;
		tracee->filtered = false;
		if (tracee != caller && tracee->phase == TRACEE_IDLE)
			tracee_request(PTRACE_INTERRUPT, tracee->tid, 0, 0);
	}
}

static void on_call(struct tracing *tracing, struct tracee *tracee)
{
	struct __ptrace_syscall_info info;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof info, &info) < 0 ||
	    info.op == PTRACE_SYSCALL_INFO_NONE)
		return;
	if (info.op != PTRACE_SYSCALL_INFO_EXIT) {
		call_enter(tracing, tracee, &info);
		/* The program's own filter asks for a tracer, which it would not have had. */
		if (info.op == PTRACE_SYSCALL_INFO_SECCOMP && info.seccomp.ret_data != FILTER_MARK)
			registers_refuse_call(tracee->tid);
		return;
	}
	if (tracee->filtered && tracee->phase == TRACEE_CALLING && tracee->trait == TRAIT_SECCOMP &&
	    !info.exit.is_error && !tracee->armed)
		filter_distrust(tracing, tracee);
	call_return(tracing, tracee, &info);
}

static enum __ptrace_request tracee_pace(const struct tracing *tracing, const struct tracee *tracee)
{
	bool steps =
		call_is_awaited(tracee) || (tracee_is_shown(tracing, tracee) && !tracee->filtered);

	return steps ? PTRACE_SYSCALL : PTRACE_CONT;
}

static void tracee_release(struct tracing *tracing, struct tracee *tracee)
{
	tracee_request(PTRACE_DETACH, tracee->tid, 0, 0);
	tracee_remove(tracing, tracee);
}

static void on_stop(struct tracing *tracing, struct tracee *tracee, int event, int signal)
{
	unsigned long status;

	if (event == PTRACE_EVENT_SECCOMP || signal == STOP_AT_CALL) {
		on_call(tracing, tracee);
	} else if (!event) {
		on_signal(tracing, tracee, signal);
	} else if (event == PTRACE_EVENT_EXEC) {
		tracee = on_exec(tracing, tracee);
	} else if (event == PTRACE_EVENT_EXIT) {
		if (!ptrace(PTRACE_GETEVENTMSG, tracee->tid, NULL, &status))
			on_exit_of(tracing, tracee, status);
	} else if (event == PTRACE_EVENT_STOP && signal == SIGTRAP) {
		reissue_if_broken(tracing, tracee);
	} else if (event == PTRACE_EVENT_STOP) {
		call_yield(tracing, tracee, false);
		tracee->keeps_eintr = true;
	}
	attach_confirm(tracing, tracee);

	/* A leader's end is not told until its process has ended, which -t must not wait for. */
	if (tracee->ended && tracee->alone)
		tracee_release(tracing, tracee);
	else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		tracee_request(PTRACE_LISTEN, tracee->tid, 0, 0); /* stopped, until a SIGCONT */
	else
		tracee_request(tracee_pace(tracing, tracee), tracee->tid, 0,
			       event || signal == STOP_AT_CALL ? 0 : signal);
}

void stop_handle(struct tracing *tracing, uint32_t tid, int status)
{
	struct tracee *known = map_get(&tracing->tracees, tid);
	int event = status >> 16;

	if (!WIFSTOPPED(status)) {
		if (known) {
			on_exit_of(tracing, known, status);
			tracee_remove(tracing, known);
		}
		return;
	}

	/* A new thread's first stop may come before its creator's, which is therefore not used. */
	struct tracee *tracee = known ?: tracee_add(tracing, tid);
	if (!known && event == PTRACE_EVENT_EXEC) /* of a thread whose leader was not traced */
		tracee->ended = true;
	if (!known && !tracee->ended && tracee->pid == tid && tracing->target->no_inherit)
		tracee_release(tracing, tracee);
	else
		on_stop(tracing, tracee, event, WSTOPSIG(status));
}
