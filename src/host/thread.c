#include "host/thread.h"

#include <errno.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/common.h"

static bool thread_create(pthread_t *ret, const pthread_attr_t *attributes,
			  void *(*run)(void *argument), void *argument)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int cause = pthread_create(ret, attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = cause;
	return !cause;
}

bool thread_start(pthread_t *ret, void *(*run)(void *argument), void *argument)
{
	return thread_create(ret, NULL, run, argument);
}

/* Left to itself, the kernel may put the two on one CPU for longer than the work takes. */
bool thread_start_beside(pthread_t *ret, void *(*run)(void *argument), void *argument)
{
	pthread_attr_t attributes;
	cpu_set_t others;

	if (sched_getaffinity(0, sizeof others, &others) || CPU_COUNT(&others) < 2)
		return false;
	CPU_CLR(sched_getcpu(), &others);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof others, &others);

	bool is_started = thread_create(ret, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	return is_started;
}

void thread_shun(int cpu)
{
	cpu_set_t others;

	if (sched_getaffinity(getpid(), sizeof others, &others) || CPU_COUNT(&others) < 2)
		return;
	CPU_CLR(cpu, &others);
	sched_setaffinity(0, sizeof others, &others);
}

/*
 * With privilege, the highest priority. Even without, from Linux 6.12 a thread that asks for short
 * turns gets each at once. The struct is sched_attr, which only the newest C libraries declare.
 */
void thread_hurry(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} wish = { sizeof wish, SCHED_OTHER, SCHED_FLAG_RESET_ON_FORK, .runtime = MILLISECOND / 4 };

	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	wish.nice = getpriority(PRIO_PROCESS, gettid());
	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &wish, 0);
}
