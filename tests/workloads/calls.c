/* Calls that are hard to pair with their returns. The first argument chooses which. */
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its functions are external, with GCC's attributes, so that they stay as they are written. */
/* NOLINTBEGIN(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */

#define KEEP __attribute__((noipa))
/* After a call, it keeps that from becoming a jump or a loop. */
#define THEN(value)                                  \
	({                                           \
		long value_ = (value);               \
		__asm__ volatile("" : "+r"(value_)); \
		value_;                              \
	})

enum colour {
	RED = -1,
	GREEN = 7
};

static jmp_buf landing;

KEEP enum colour paint(enum colour colour, bool glossy, const char *label, short shade)
{
	return glossy ? GREEN : colour;
}

KEEP const char *echo(const char *text)
{
	return text;
}

KEEP void idle(void)
{
}

KEEP long twice(long n)
{
	return 2 * n;
}

KEEP long forward(long n)
{
	return twice(n + 1);
}

KEEP long descend(long n)
{
	return n ? THEN(descend(n - 1)) + 1 : access("/missing/bottom", F_OK) + 1;
}

/* 3 calls 2, 1 and 0, which jumps back into 3. */
KEEP long leap(long n)
{
	if (!n)
		longjmp(landing, 1);
	if (n == 3 && setjmp(landing))
		return 33;
	return THEN(leap(n - 1));
}

KEEP long split(long n)
{
	return fork() ? n : -n;
}

KEEP long leave(long n)
{
	exit(0);
}

KEEP long linger(long n)
{
	printf("%d\n", getpid());
	fflush(stdout);
	return getchar();
}

static void *repeat(void *count)
{
	for (long n = 0; n < *(long *)count; n++)
		twice(n);
	return NULL;
}

int main(int argc, char **argv)
{
	const char *mode = argv[1];
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;

	if (!strcmp(mode, "types")) {
		paint(RED, true, "a\033b", -3);
		paint(5, false, NULL, 4);
		echo((const char *)8);
		echo("");
		idle();
	} else if (!strcmp(mode, "descend")) {
		descend(count);
	} else if (!strcmp(mode, "odd")) {
		forward(20);
		leap(3);
		if (!setjmp(landing))
			leap(0);
		leap(3);
		if (split(5) < 0)
			_exit(0);
		wait(NULL);
		leave(9);
	} else if (!strcmp(mode, "threads")) {
		pthread_create(&thread, NULL, repeat, &count);
		repeat(&count);
		pthread_join(thread, NULL);
	} else {
		linger(1);
		repeat(&count);
	}
	return 0;
}
/* NOLINTEND(clang-diagnostic-missing-prototypes, clang-diagnostic-unknown-attributes) */
