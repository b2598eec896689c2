#include "capture/counting/usher.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "host/thread.h"

#define BIRTHS (PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK)

static void stop_serve(const struct usher *usher, pid_t tid, int status)
{
	long event = status >> 8, signal = status & 0xff;
	char word = 0;

	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) { /* by job control */
		ptrace(PTRACE_LISTEN, tid, 0L, 0L);
		return;
	}
	if (event == PTRACE_EVENT_STOP && send(usher->inner_door, &word, 1, MSG_NOSIGNAL) > 0)
		recv(usher->inner_door, &word, 1, 0);
	ptrace(PTRACE_CONT, tid, 0L, event ? 0 : signal);
}

static void *usher_run(void *argument)
{
	const struct usher *usher = argument;
	const int own = __WALL | __WNOTHREAD;
	bool seized = !ptrace(PTRACE_SEIZE, usher->command, 0L, (long)BIRTHS);
	siginfo_t info;

	send(usher->inner_door, &seized, sizeof seized, MSG_NOSIGNAL);
	while (!waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOWAIT | own)) {
		pid_t tid = info.si_pid;
		if (tid == usher->command && info.si_code != CLD_TRAPPED)
			break;
		/* A signal that is left in its stop is delivered even if sonde goes first. */
		if (info.si_code == CLD_TRAPPED)
			stop_serve(usher, tid, info.si_status);
		else
			waitpid(tid, NULL, WNOHANG | own);
	}
	return NULL;
}

static void doors_close(struct usher *usher)
{
	close(usher->door);
	close(usher->inner_door);
	usher->command = 0;
}

bool usher_start(struct usher *usher, pid_t command)
{
	bool seized = false;
	int doors[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, doors))
		return false;
	*usher = (struct usher){ command, doors[0], doors[1] };
	if (!thread_start(&usher->thread, usher_run, usher)) {
		doors_close(usher);
		return false;
	}
	TEMP_FAILURE_RETRY(recv(usher->door, &seized, sizeof seized, 0));
	if (!seized)
		usher_cleanup(usher);
	return seized;
}

void usher_admit(struct usher *usher)
{
	char word;

	if (recv(usher->door, &word, 1, MSG_DONTWAIT) > 0)
		send(usher->door, &word, 1, MSG_NOSIGNAL);
}

void usher_cleanup(struct usher *usher)
{
	if (!usher->command)
		return;
	pthread_cancel(usher->thread);
	pthread_join(usher->thread, NULL);
	doors_close(usher);
}
