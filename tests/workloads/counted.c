/*
 * Makes events in known numbers, and prints "tid faults switches" for each thread.
 *
 *   counted threads N   N threads; the ith is named wi, faults 100 i times, and starts the next
 *   counted sleeps N    sleeps N times
 *   counted hops N      moves to another CPU N times
 *   counted stay        starts a thread that faults 500 times and never ends
 *
 * After "cued", it prints its pid, and waits for a byte first.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

struct link {
	long number, last;
};

static void fault(long times)
{
	long page = getpagesize();
	volatile char *memory =
		mmap(NULL, times * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < times; i++) {
		memory[i * page] = 1;
		if (i % 50 == 0) /* so that threads switch to one another */
			sched_yield();
	}
	munmap((void *)memory, times * page);
}

static long waits(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void tell(void)
{
	struct rusage usage;
	char line[64];

	getrusage(RUSAGE_THREAD, &usage);
	/* Without stdio's buffer, which would cost faults that have not been told. */
	int size = snprintf(line, sizeof line, "%d %ld %ld\n", gettid(), usage.ru_minflt,
			    usage.ru_nvcsw + usage.ru_nivcsw);
	if (write(STDOUT_FILENO, line, size) != size)
		abort();
}

static void *work(void *argument)
{
	const struct link *link = argument;
	struct link next = { link->number + 1, link->last };
	pthread_t heir = 0;
	char name[32];

	snprintf(name, sizeof name, "w%ld", link->number);
	prctl(PR_SET_NAME, name);
	if (link->number < link->last)
		pthread_create(&heir, NULL, work, &next);
	fault(100 * link->number);
	if (heir)
		pthread_join(heir, NULL);
	tell();
	return NULL;
}

static void *stay(void *argument)
{
	fault(500);
	tell();
	pause();
	return NULL;
}

static void hop(long times)
{
	cpu_set_t allowed, one;

	sched_getaffinity(0, sizeof allowed, &allowed);
	for (int cpu = sched_getcpu(); times > 0; times--) {
		do
			cpu = (cpu + 1) % CPU_SETSIZE;
		while (!CPU_ISSET(cpu, &allowed));
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof one, &one);
	}
}

int main(int argc, char **argv)
{
	pthread_t thread;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (!strcmp(argv[1], "cued")) {
		printf("%d\n", getpid());
		fflush(stdout);
		getchar();
		argv++;
	}

	long count = argv[2] ? strtol(argv[2], NULL, 10) : 0;
	if (!strcmp(argv[1], "hops")) {
		hop(count);
	} else if (!strcmp(argv[1], "sleeps")) {
		/* On a slow machine, a timer can end a sleep before it has begun. */
		for (long last = waits() + count; waits() < last;)
			usleep(200);
	} else {
		struct link first = { 1, count };
		pthread_create(&thread, NULL, count ? work : stay, &first);
		pthread_join(thread, NULL);
	}
	tell();
	return 0;
}
