/*
 * What the views share in laying out text. Widths are in bytes, as perf's are, and a `start` is the
 * size that the buffer had before a cell was added.
 */
#pragma once

#include <sys/param.h>

#include "base/escape.h"
#include "base/vector.h"

static inline void text_repeat(struct buffer *out, char character, size_t count)
{
	memset(buffer_reserve(out, count), character, count);
	out->size += count;
}

/* A line of dashes. */
static inline void text_add_rule(struct buffer *out, size_t width)
{
	text_repeat(out, '-', width);
	buffer_add_char(out, '\n');
}

/* These two fill a cell out to `width`, and never cut it. */
static inline void text_align_left(struct buffer *out, size_t start, size_t width)
{
	buffer_add_spaces(out, width - MIN(width, out->size - start));
}

static inline void text_align_right(struct buffer *out, size_t start, size_t width, char fill)
{
	size_t size = out->size - start;

	if (size >= width)
		return;
	buffer_reserve(out, width - size);
	memmove(out->data + start + width - size, out->data + start, size);
	memset(out->data + start, fill, width - size);
	out->size = start + width;
}

/* Keeps a name from making a field of its own. `separator` may be NULL. */
static inline void text_mask_separator(struct buffer *out, size_t start, const char *separator,
				       char mask)
{
	for (size_t i = start; separator && i < out->size; i++)
		if (out->data[i] == *separator)
			out->data[i] = mask;
}

/* With 0x, even for zero. */
static inline void text_add_hex(struct buffer *out, uint64_t number)
{
	if (!number)
		buffer_add_string(out, "0x");
	buffer_add_hex(out, number);
}

/* As %02x, without a NUL. */
static inline void text_put_byte(char digits[2], uint8_t byte)
{
	digits[0] = "0123456789abcdef"[byte >> 4];
	digits[1] = "0123456789abcdef"[byte & 15];
}

static inline void text_add_bytes(struct buffer *out, struct bytes bytes, const char *before_each)
{
	for (size_t i = 0; i < bytes.size; i++) {
		buffer_add_string(out, before_each);
		text_put_byte(buffer_reserve(out, 2), bytes.data[i]);
		out->size += 2;
	}
}

/* With commas between. An empty list adds nothing, not even `opening`. */
void text_add_ids(struct buffer *out, const char *opening, const id_list *ids);

/* A time in milliseconds, with its unit; or a bare count. */
void text_add_amount(struct buffer *out, uint64_t amount, bool is_time);

/* A line of source, escaped but for its tabs. */
void text_add_source(struct buffer *out, struct bytes line);

/* Takes what comes before the next `mark`, and the mark. `rest` is not empty. */
struct bytes text_split(struct bytes *rest, char mark);

/* Takes the first line off some notes, and returns it without the program's name. */
struct bytes text_next_note(struct bytes *notes);
