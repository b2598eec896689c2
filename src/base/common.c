#include "base/common.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

void memory_exhausted(void)
{
	fputs("sonde: out of memory\n", stderr);
	abort();
}

static void *memory_check(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_new(size_t count, size_t size)
{
	return memory_check(calloc(count ?: 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return memory_check(reallocarray(memory, count ?: 1, size));
}

/* The heap grows once, by more than most runs need. Larger blocks are mapped, so never copied. */
void memory_use_huge_pages(void)
{
	enum {
		HEAP_STEP = 256 << 20,
		LARGEST = 1 << 20
	};
	char *start = sbrk(0);

	mallopt(M_ARENA_MAX, 1); /* or what other threads make would not be in it */
	mallopt(M_TOP_PAD, HEAP_STEP);
	mallopt(M_MMAP_THRESHOLD, LARGEST);
	void *volatile nudge = malloc(LARGEST - 4096);
	free(nudge);
	start += -(uintptr_t)start % getpagesize();
	madvise(start, MAX((char *)sbrk(0) - start, 0), MADV_HUGEPAGE);
}

char *string_vformat(const char *format, va_list arguments)
{
	char *text;

	return memory_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *string_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = string_vformat(format, arguments);
	va_end(arguments);
	return text;
}

uint64_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}
