#include "cmd/interrupt.h"

#include <stdatomic.h>

#include "base/error.h"

/* The program's only mutable globals: a handler has nowhere else to write. */
static _Atomic uint32_t arrived, to_forward; /* a bit for each signal */
static _Atomic uint64_t arrival_time;

static void on_interrupt(int number, siginfo_t *info, void *context)
{
	/* timeout(1) sends each signal twice, so a quick second one means nothing new. */
	if (arrived && clock_now() - arrival_time >= 1000 * MILLISECOND)
		_exit(STATUS_SIGNALED + number);
	if (arrived >> number & 1)
		return;
	if (!arrived)
		arrival_time = clock_now();
	/* A terminal signals its whole foreground group, but tells only the leader of a hangup. */
	if (info->si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid()))
		to_forward |= 1U << number;
	arrived |= 1U << number;
}

static void on_child(int number)
{
}

void interrupt_catch(void)
{
	struct sigaction action = { .sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO };
	struct sigaction hangup;

	sigfillset(&action.sa_mask);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN) /* as under nohup */
		sigaction(SIGHUP, &action, NULL);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = on_child, .sa_flags = SA_NOCLDSTOP },
		  NULL);
	signal(SIGPIPE, SIG_IGN);
}

sigset_t interrupt_ignored(void)
{
	struct sigaction action;
	sigset_t ignored;

	sigemptyset(&ignored);
	for (int number = 1; number < SIGSYS; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
			sigaddset(&ignored, number);
	return ignored;
}

/* The handlers may stay, since a command does not inherit them. */
void interrupt_restore(const sigset_t *ignored)
{
	signal(SIGPIPE, SIG_DFL);
	for (int number = 1; number < SIGSYS; number++)
		if (sigismember(ignored, number))
			signal(number, SIG_IGN);
}

bool interrupt_arrived(void)
{
	return arrived;
}

void interrupt_forward(const struct child *child)
{
	for (uint32_t signals = atomic_exchange(&to_forward, 0); signals; signals &= signals - 1)
		child_signal(child, __builtin_ctz(signals));
}
