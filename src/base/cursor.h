/*
 * Reads untrusted bytes in order. Past the end it yields zeroes and remembers that it did, so a
 * parser reads straight down and checks `overrun` once.
 */
#pragma once

#include <string.h>

#include "base/common.h"

struct cursor {
	struct bytes rest;
	bool overrun;
};

/* `count` elements of `size` bytes, or none. */
static inline struct bytes cursor_array(struct cursor *cursor, uint64_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total) || total > cursor->rest.size) {
		cursor->overrun = true;
		cursor->rest.size = total = 0;
	}
	struct bytes taken = { cursor->rest.data, total };
	if (total)
		cursor->rest = (struct bytes){ taken.data + total, cursor->rest.size - total };
	return taken;
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
	return cursor_array(cursor, size, 1);
}

/* One value of any plain type, from any alignment. */
#define CURSOR_READ(cursor, type)                                         \
	({                                                                \
		type value_ = { 0 };                                      \
		struct bytes bytes_ = cursor_bytes(cursor, sizeof(type)); \
		if (bytes_.size)                                          \
			memcpy(&value_, bytes_.data, sizeof(type));       \
		value_;                                                   \
	})

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return CURSOR_READ(cursor, uint32_t);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return CURSOR_READ(cursor, uint64_t);
}

/* Up to and including a NUL. Without one, "". */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t size = cursor->rest.size;
	struct bytes text = cursor_bytes(
		cursor, (size ? strnlen((const char *)cursor->rest.data, size) : 0) + 1);

	return text.size ? (const char *)text.data : "";
}
