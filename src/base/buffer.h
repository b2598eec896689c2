/*
 * Text under construction. All zeroes is an empty buffer. It is not NUL-terminated.
 *
 * A trace prints millions of lines a second through these, so the common ones are inline and
 * none goes through stdio but buffer_printf().
 */
#pragma once

#include <string.h>

#include "base/error.h"

struct buffer {
	char *data;
	size_t size;
	size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_cleanup(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){ (const uint8_t *)buffer->data, buffer->size };
}

/* Room for `more` bytes. The caller adds to `size` what it uses. */
ALWAYS_INLINE char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (__builtin_expect(buffer->capacity - buffer->size <= more, 0))
		buffer_grow(buffer, more);
	return buffer->data + buffer->size;
}

ALWAYS_INLINE void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	memcpy(buffer_reserve(buffer, size), data, size);
	buffer->size += size;
}

ALWAYS_INLINE void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

ALWAYS_INLINE void buffer_add_char(struct buffer *buffer, char character)
{
	buffer_add(buffer, &character, 1);
}

ALWAYS_INLINE void buffer_add_spaces(struct buffer *buffer, size_t count)
{
	memset(buffer_reserve(buffer, count), ' ', count);
	buffer->size += count;
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t number);
void buffer_add_signed(struct buffer *buffer, int64_t number);
/* As %#x: with 0x, unless it is zero. */
void buffer_add_hex(struct buffer *buffer, uint64_t number);
/* As %#03o, which is how modes are written. */
void buffer_add_octal(struct buffer *buffer, uint64_t number);
/* As %*.3f of nanoseconds in milliseconds. */
void buffer_add_milliseconds(struct buffer *buffer, uint64_t nanoseconds, size_t width);
/* number / 10^places, exactly, and with no zero at the end of a fraction. */
void buffer_add_decimal(struct buffer *buffer, uint64_t number, unsigned places);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* Writes everything and empties the buffer, even on failure. `name` is for the message. */
struct error *buffer_write(struct buffer *buffer, int fd, const char *name) MUST_CHECK;
