#include "capture/abilities.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "capture/trials.h"
#include "host/situation.h"

#define PERF "perf_event_open"

const struct ability abilities[] = {
	{ "counters", "count software events", PERF, trial_counters },
	{ "hardware-counters", "count cycles and instructions", PERF, trial_hardware_counters },
	{ "sampling", "sample user space by the clock", PERF, trial_sampling },
	{ "hardware-sampling", "sample by cycles", PERF, trial_hardware_sampling },
	{ "kernel-sampling", "sample the kernel too", PERF, trial_kernel_sampling },
	{ "kernel-symbols", "name the kernel's functions", NULL, trial_kernel_symbols },
	{ "locked-memory", "record with rings of the usual size", PERF, trial_locked_memory },
	{ "tracepoints", "record tracepoints and their fields", PERF, trial_tracepoints },
	{ "bpf", "trace system calls at full speed", "bpf", trial_bpf },
	{ "busy-threads", "do so where threads outnumber CPUs", "bpf", trial_busy_threads },
	{ "kprobes", "probe the kernel's functions", PERF, trial_kprobes },
	{ "uprobes", "probe a program's functions", PERF, trial_uprobes },
	{ "ptrace", "trace system calls without privilege", "ptrace", trial_ptrace },
	{ "lbr", "sample the last branches taken", PERF, trial_lbr },
	{ "pt", "trace every branch, with Intel PT", PERF, trial_pt },
	{ 0 },
};

enum {
	TRIAL_SECONDS = 60
};

/* In memory that the trial's process shares with sonde. */
struct verdict {
	bool is_given;
	char message[1024], hint[1024]; /* empty if it works */
};

static _Noreturn void verdict_give(const struct ability *ability, struct verdict *verdict)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* A policy that kills would leave a core file. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	alarm(TRIAL_SECONDS);

	struct error *error = ability->trial();
	if (error) {
		snprintf(verdict->message, sizeof verdict->message, "%s", error->message);
		snprintf(verdict->hint, sizeof verdict->hint, "%s", error->hint ?: "");
	}
	verdict->is_given = true;
	_exit(0);
}

static struct error *verdict_await(const struct ability *ability, struct verdict *verdict)
{
	pid_t pid = fork();
	int status = 0;

	if (pid < 0)
		return error_errno("cannot start a process to try it in");
	if (!pid)
		verdict_give(ability, verdict);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));

	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	if (signal == SIGSYS && ability->call)
		return error_prefix(situation_filter_explain(ability->call, NULL),
				    "the trial was killed");
	if (!verdict->is_given)
		return error_new("the trial ended early: %s",
				 signal ? strsignal(signal) : "it gave no reason");
	if (!*verdict->message)
		return NULL;

	struct error *error = error_new("%s", verdict->message);
	return *verdict->hint ? error_hint(error, "%s", verdict->hint) : error;
}

struct error *ability_try(const struct ability *ability)
{
	struct verdict *verdict = mmap(NULL, sizeof *verdict, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (verdict == MAP_FAILED)
		memory_exhausted();

	struct error *error = verdict_await(ability, verdict);
	munmap(verdict, sizeof *verdict);
	return error;
}
