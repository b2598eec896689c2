/* Paths for pathfinder to follow: paths tour|lap|leaps, or paths plugins LIBRARY... */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pathfinder.h"

#define APART static __attribute__((noinline))

static volatile unsigned sink;
static jmp_buf landing;

APART unsigned leaf(unsigned n)
{
	return sink += n;
}

APART unsigned by_tail(unsigned n)
{
	return leaf(n * 3);
}

APART unsigned descend(unsigned depth)
{
	return sink += depth ? descend(depth - 1) : leaf(1);
}

APART unsigned collatz(unsigned n)
{
	unsigned steps = 0;

	for (; n > 1; steps++)
		n = n & 1 ? 3 * n + 1 + (sink & 0) : n / 2;
	return steps;
}

APART unsigned dispatch(unsigned n)
{
	static unsigned (*const volatile ways[])(unsigned) = { leaf, by_tail, collatz };

	return ways[n % 3](n) + 1;
}

APART int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

APART void in_libc(void)
{
	int numbers[] = { 5, 3, 9, 1, 7, 2 };
	char text[32];

	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
	sink += snprintf(text, sizeof(text), "%d %x", numbers[0], sink);
	sink += getppid() > 0;
}

APART void tour(void)
{
	for (unsigned i = 0; i < 12; i++)
		dispatch(i);
	descend(70); /* deeper than the 64 calls whose returns a CPU compresses */
	in_libc();
	sink += by_tail(2);
}

APART void lap(void)
{
	for (unsigned i = 0; i < 200; i++)
		sink += dispatch(i) + descend(i % 4);
}

APART void leap(void)
{
	if (leaf(1) || !sink)
		longjmp(landing, 1);
}

APART void leaps(void)
{
	if (!setjmp(landing))
		leap();
	sink += descend(1);
}

static int plugins_run(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);
		if (!library)
			return 1;
		unsigned (*entry)(unsigned) = dlsym(library, "entry");
		follow_toggle();
		leaf(entry(9));
		follow_toggle();
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	if (!strcmp(argv[1], "plugins"))
		return plugins_run(argv + 2);

	void (*volatile scene)(void) = !strcmp(argv[1], "tour")	 ? tour
				       : !strcmp(argv[1], "lap") ? lap
								 : leaps;
	follow_toggle();
	scene();
	follow_toggle();
	return 0;
}
