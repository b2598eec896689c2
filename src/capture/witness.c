#include "capture/witness.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "host/alias.h"
#include "host/system.h"

static _Noreturn void witness_run(pid_t parent)
{
	closefrom(0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alias_take("signal-witness");
	while (getppid() == parent)
		pause();
	_exit(0);
}

pid_t witness_start(void)
{
	pid_t parent = getpid();
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t pid = fork();
	if (!pid)
		witness_run(parent);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return MAX(pid, 0);
}

void witness_dismiss(pid_t witness)
{
	if (witness)
		kill(witness, SIGKILL);
}

void witness_await(pid_t witness)
{
	if (witness && !kill(witness, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(witness, NULL, 0));
}

/* The kernel signals a group's newest member first, so the witness has it before sonde does. */
bool witness_saw(pid_t witness, int number, pid_t process)
{
	AUTO_FREE char *status = witness ? system_read("/proc/%d/status", witness) : NULL;
	uint64_t pending = strtoull(system_field(status, "ShdPnd"), NULL, 16);

	return pending >> (number - 1) & 1 && getpgid(process) == getpgrp();
}
