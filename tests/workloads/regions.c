/*
 * Calls getppid() a known number of times inside work(), and 1,000 times on either side of it.
 *
 *     regions SCENE [COUNT]
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its functions are external, with GCC's attributes, so that they stay as they are written. */
/* NOLINTBEGIN(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */

#define KEPT __attribute__((noinline, noclone))

enum ending {
	RETURN,
	JUMP,
	EXIT
};

static jmp_buf landing;
static volatile int sink;

static void ask(int times)
{
	while (times--)
		getppid();
}

/* Asks 10 times at each level. */
KEPT void work(int levels, enum ending ending)
{
	ask(5);
	if (levels > 1)
		work(levels - 1, ending);
	else if (ending == JUMP)
		longjmp(landing, 1);
	else if (ending == EXIT)
		_exit(0);
	ask(5);
	sink++;
}

static void (*volatile next_leg)(int);

/* Asks 3 times in each leg, which ends in a tail call of the next. */
KEPT void relay(int legs)
{
	ask(3);
	next_leg = relay;
	if (legs > 1)
		next_leg(legs - 1);
}

KEPT void touch(int pages)
{
	size_t page = getpagesize();
	volatile char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
	for (int i = 0; i < pages; i++)
		memory[i * page] = 1;
}

KEPT void touch_inside(int pages)
{
	touch(pages);
	sink++;
}

KEPT void empty(void)
{
	sink++;
}

static void *thread_run(void *levels)
{
	ask(1000);
	work((int)(long)levels, RETURN);
	return NULL;
}

static void threads_run(int count)
{
	pthread_t *threads = calloc(count, sizeof *threads);

	for (long i = 0; i < count; i++)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		pthread_create(&threads[i], NULL, thread_run, (void *)(i + 1));
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void jumps_run(int count)
{
	for (volatile int i = 0; i < count; i++) {
		if (!setjmp(landing))
			work(1, JUMP);
		ask(1000);
	}
	work(1, RETURN);
}

static void cue_await(void)
{
	puts("0");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	const char *scene = argv[1];
	int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;

	ask(1000);
	if (!strcmp(scene, "cued"))
		cue_await();
	if (!strcmp(scene, "calls") || !strcmp(scene, "cued")) {
		for (int i = 0; i < count; i++) {
			work(1, RETURN);
			ask(7);
		}
	} else if (!strcmp(scene, "deep")) {
		work(count, RETURN);
	} else if (!strcmp(scene, "exit")) {
		work(count, EXIT);
	} else if (!strcmp(scene, "threads")) {
		threads_run(count);
	} else if (!strcmp(scene, "fork")) {
		fork();
		work(count, RETURN);
		wait(NULL);
	} else if (!strcmp(scene, "jumps")) {
		jumps_run(count);
	} else if (!strcmp(scene, "relay")) {
		relay(count);
	} else if (!strcmp(scene, "pages")) {
		touch(count);
		touch_inside(count);
		touch(count);
	} else if (!strcmp(scene, "empty") || !strcmp(scene, "flood")) {
		if (*scene == 'f')
			cue_await();
		for (int i = 0; i < count; i++)
			empty();
		if (*scene == 'f')
			cue_await();
	}
	ask(1000);
	return 0;
}
/* NOLINTEND(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */
