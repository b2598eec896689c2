/*
 * A call graph with forks, recursion and inlined code. It keeps frame pointers and starts without
 * the C library, so every sample has a whole stack of names that no two tools can differ on.
 */
#include <unistd.h>

#define UNIT 1000000L
#define WORK(units)                                  \
	for (long left = (units)*UNIT; left; left--) \
	sink++

static volatile unsigned long sink;

static void spin(long units)
{
	WORK(units);
}

static inline __attribute__((always_inline)) void inner(void)
{
	WORK(5);
}

static void outer(void)
{
	inner();
}

static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin(4);
	WORK(1);
}

static void small(void)
{
	spin(9);
	outer();
}

static void large(void)
{
	spin(6);
	small();
	recurse(2);
	WORK(2);
}

void start(void);
void start(void)
{
	small();
	large();
	_exit(0);
}
