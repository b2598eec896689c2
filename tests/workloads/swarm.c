/*
 * Tasks that come faster than an observer can attach, and make marks as `busy` does. It says its
 * pid when it is ready for a cue, and at the end how many marks there were.
 *
 *   swarm DEPTH   at the cue every process forks, that many times over, and each makes a mark
 *   swarm         each thread starts the next and ends; the first after the cue makes a mark
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK ((char *)0x2000010000)
#define STRIDE 0x10000L
#define MOST_DEPTH 10

static atomic_bool is_cued;

static __attribute__((noinline)) void mark(void)
{
	*(volatile char *)MARK = 1;
	madvise(MARK, STRIDE, MADV_DONTNEED);
}

/* Each waits for the one before, or those that are ending would pile up. */
static void *relay(void *unused)
{
	static pthread_t before;
	pthread_t next;

	if (before)
		pthread_join(before, NULL);
	if (gettid() != getpid())
		before = pthread_self();
	usleep(500);
	if (is_cued) {
		mark();
		dprintf(STDOUT_FILENO, "1\n");
		_exit(0);
	}
	if (pthread_create(&next, NULL, relay, NULL))
		abort();
	return unused;
}

/* No process but the first waits for its children, so most are orphans. */
static void storm(long depth)
{
	pid_t first = getpid();

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	for (long level = 0; level < depth; level++)
		if (depth > MOST_DEPTH || fork() < 0)
			abort();
	mark();
	if (getpid() != first)
		_exit(0);
	while (wait(NULL) > 0)
		continue;
	dprintf(STDOUT_FILENO, "%ld\n", 1L << depth);
}

int main(int argc, char **argv)
{
	if (mmap(MARK, STRIDE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != MARK)
		abort();
	if (argc < 2)
		relay(NULL);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	getchar();
	is_cued = 1;
	if (argc < 2)
		pause();
	else
		storm(strtol(argv[1], NULL, 10));
	return 0;
}
