/*
 * What every file may assume: cleanup by scope, and allocation that does not fail.
 *
 * Running out of memory aborts. Sizes that come from outside are checked against a stated limit
 * before they reach an allocator.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* Without the asm, GCC drops every call of a function that does nothing else. */
#define PREFETCH(address)                    \
	({                                   \
		__builtin_prefetch(address); \
		__asm__ volatile("");        \
	})
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* `AUTO(thing) struct thing *t` calls thing_cleanup(&t) when t goes out of scope. */
#define AUTO(name) __attribute__((cleanup(name##_cleanup), unused))
#define AUTO_FREE AUTO(memory)
#define AUTO_CLOSE AUTO(fd)

/* Lets AUTO(name) hold a pointer that `release` frees. */
#define DEFINE_CLEANUP(name, type, release)                \
	static inline void name##_cleanup(type **variable) \
	{                                                  \
		if (*variable)                             \
			release(*variable);                \
	}

/* Moves a pointer out of an AUTO variable. */
#define TAKE(variable)                           \
	({                                       \
		__auto_type taken_ = (variable); \
		(variable) = NULL;               \
		taken_;                          \
	})

static inline void memory_cleanup(void *variable)
{
	free(*(void **)variable);
}

static inline void fd_cleanup(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Bytes that someone else owns. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

_Noreturn void memory_exhausted(void);
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* For a process that will fill large tables and look things up all over them. */
void memory_use_huge_pages(void);
char *string_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *string_vformat(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

#define NEW(type) ((type *)memory_new(1, sizeof(type)))

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t clock_now(void);

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
