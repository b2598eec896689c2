/* Takes a known number of page faults on each of the marked lines. With an argument, it does so
 * again for each byte of its input.
 */
#include <stdio.h>
#include <sys/mman.h>

/* Its functions are external so that they stay as they are written. */
/* NOLINTBEGIN(clang-diagnostic-missing-prototypes) */

#define PAGES 100L
#define STRIDE 65536L /* the largest size of a page */

static inline __attribute__((always_inline)) void poke(volatile char *at)
{
	*at = 2; /* 30 faults */
}

__attribute__((noinline)) void helper(volatile char *at)
{
	*at = 3; /* 10 faults */
}

__attribute__((noinline)) void touch(volatile char *memory, long first, long second, long third)
{
	for (long i = 0; i < first; i++, memory += STRIDE)
		*memory = 1; /* 60 faults */
	for (long i = 0; i < second; i++, memory += STRIDE)
		poke(memory);
	for (long i = 0; i < third; i++, memory += STRIDE)
		helper(memory);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	volatile long first = 60, second = 30, third = 10;

	do {
		char *memory = mmap(NULL, PAGES * STRIDE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		madvise(memory, PAGES * STRIDE, MADV_NOHUGEPAGE);
		touch(memory, first, second, third);
		munmap(memory, PAGES * STRIDE);
	} while (argc > 1 && getchar() != EOF);
	return 0;
}
/* NOLINTEND(clang-diagnostic-missing-prototypes) */
