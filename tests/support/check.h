/* Most tests write what happened into a buffer, and compare that with a literal. */
#pragma once

#include <criterion/criterion.h>

#include "base/buffer.h"

/* A string literal that may hold NULs, as the members of a `struct bytes`. */
#define LITERAL(text)                                     \
	{                                                 \
		(const uint8_t *)(text), sizeof(text) - 1 \
	}

#define EACH(item, array) \
	for (__auto_type item = &(array)[0]; (item) < (array) + COUNT_OF(array); (item)++)

/* Empties the buffer. The string is valid until something is added. */
const char *text_take(struct buffer *buffer);

bool text_is_printable(const char *text, size_t size);

/* If there is an error, writes it as "message" or "message [hint]", frees it and returns true. */
bool error_describe(struct buffer *out, struct error *error);

/* Empties the buffer. The remaining arguments are a format that names the case. */
#define ASSERT_TEXT(buffer, expected, ...) \
	text_assert(__FILE__, __LINE__, buffer, expected, __VA_ARGS__)
#define ASSERT_SUCCESS(call) success_assert(__FILE__, __LINE__, call)

void text_assert(const char *file, int line, struct buffer *buffer, const char *expected,
		 const char *format, ...) PRINTF_LIKE(5);
void success_assert(const char *file, int line, struct error *error);
