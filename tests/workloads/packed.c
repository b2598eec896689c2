/* Spends 60 ms of CPU in an inlined function, under a signal's frame. */
#include <signal.h>
#include <time.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void stir(void)
{
	for (int i = 0; i < 1000000; i++)
		sink += i;
}

static __attribute__((noinline)) void handler(int number)
{
	while (clock() < CLOCKS_PER_SEC * 60 / 1000) /* NOLINT: it interrupts only raise() */
		stir();
}

int main(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	return 0;
}
