/* Takes many minor page faults, and makes few syscalls. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGES = 1000,
	ROUNDS = 500
};

int main(void)
{
	size_t page = getpagesize(), size = PAGES * page;
	volatile char *memory = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t at = 0; at < size; at += page)
			(void)memory[at];
		madvise((void *)memory, size, MADV_DONTNEED);
	}
	return 0;
}
