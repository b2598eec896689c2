/*
 * Usage: grows FACTOR. same() always costs the same, and grew() FACTOR times as much. They go by
 * the thread's own clock, since on a busy machine the same work does not take the same time.
 */
#include <stdlib.h>
#include <time.h>

#define UNIT (CLOCKS_PER_SEC / 8)

static volatile long added, flipped;

static __attribute__((noinline)) void same(void)
{
	for (clock_t end = clock() + UNIT; clock() < end;)
		for (long i = 0; i < 500000; i++)
			added += i;
}

static __attribute__((noinline)) void grew(long factor)
{
	for (clock_t end = clock() + factor * UNIT; clock() < end;)
		for (long i = 0; i < 500000; i++)
			flipped ^= i;
}

int main(int argc, char **argv)
{
	same();
	grew(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
	return 0;
}
