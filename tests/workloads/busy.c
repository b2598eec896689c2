/*
 * Work for a recorder to find. Usage: busy SCENE [NUMBER...]
 *
 * A mark is one page fault at an address that tells its tag. So a recording of page faults has
 * exactly one sample for each, on any kernel, with any privilege and under any load.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MARKS ((char *)0x2000000000)
#define STRIDE 0x10000L
#define TAGS 4096
#define MOST_THREADS 1500

static long numbers[2];
static int gate[2];
static atomic_int started, finished;
static atomic_bool closing;

static __attribute__((noinline)) void mark(long tag, long count)
{
	while (count--) {
		*(volatile char *)(MARKS + tag * STRIDE) = 1;
		madvise(MARKS + tag * STRIDE, STRIDE, MADV_DONTNEED);
	}
}

static void say(long number)
{
	dprintf(STDOUT_FILENO, "%ld\n", number);
}

static pthread_t thread_start(void *(*run)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	if (pthread_create(&thread, &small, run, NULL))
		abort();
	return thread;
}

static __attribute__((noinline)) void *spin(void *unused)
{
	struct timespec used;

	do {
		for (volatile int i = 0; i < 200000; i++)
			continue;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < numbers[0]);
	return unused;
}

/* spin MILLISECONDS [MORE_THREADS]: each uses that much CPU time. */
static void spinners(void)
{
	static pthread_t threads[MOST_THREADS];
	long count = numbers[1] % MOST_THREADS;

	for (long i = 0; i < count; i++)
		threads[i] = thread_start(spin);
	spin(NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* marks TAG COUNT */
static void marks(void)
{
	mark(numbers[0], numbers[1]);
}

/* steady: a mark each millisecond, with the next tag, which it then says. */
static void steady(void)
{
	for (long tag = 0; tag < TAGS; tag++) {
		mark(tag, 1);
		say(tag);
		usleep(1000);
	}
}

static void *kin_thread(void *unused)
{
	prctl(PR_SET_NAME, "kin");
	mark(2, 20);
	return unused;
}

/* family: 10 marks of tag 1 itself, 20 of tag 2 in a thread, and 30 of tag 3 in a child. */
static void family(void)
{
	mark(1, 10);
	pthread_join(thread_start(kin_thread), NULL);
	if (!fork()) {
		mark(3, 30);
		_exit(0);
	}
	wait(NULL);
}

/* For each line "TAG COUNT" that it reads, makes those marks; tag 0 is a family. Then it answers.
 */
static void *serve(void *unused)
{
	char line[64], *rest;

	say(gettid());
	while (fgets(line, sizeof line, stdin)) {
		long tag = strtol(line, &rest, 10);
		if (tag)
			mark(tag, strtol(rest, NULL, 10));
		else
			family();
		say(tag);
	}
	return unused;
}

static void cued(void)
{
	serve(NULL);
}

/* cued-thread: the same in a thread, while the first makes marks of tag 9 now and then. */
static void cued_thread(void)
{
	for (pthread_t thread = thread_start(serve); pthread_tryjoin_np(thread, NULL); usleep(1000))
		mark(9, 1);
}

static void *relay_thread(void *unused)
{
	int tag = started++;

	usleep(200);
	if (!closing && tag < MOST_THREADS)
		thread_start(relay_thread);
	else
		say(tag + 1);
	if (!read(gate[0], &(char){ 0 }, 1))
		mark(tag, 1);
	finished++;
	return unused;
}

/* relay: each thread starts the next, until a cue. At a second cue, each marks its own number. */
static void relay(void)
{
	if (pipe(gate))
		abort();
	say(0);
	thread_start(relay_thread);
	getchar();
	closing = 1;
	getchar();
	close(gate[1]);
	while (finished < started)
		usleep(1000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		{ "cued", cued },     { "cued-thread", cued_thread },
		{ "family", family }, { "marks", marks },
		{ "relay", relay },   { "spin", spinners },
		{ "steady", steady },
	};

	for (int i = 2; i < argc && i < 4; i++)
		numbers[i - 2] = strtol(argv[i], NULL, 10);
	if (mmap(MARKS, TAGS * STRIDE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) != MARKS)
		abort();
	madvise(MARKS, TAGS * STRIDE, MADV_NOHUGEPAGE);
	for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	}
	return 2;
}
