/* Decoded values as the text between a call's parentheses. */
#pragma once

#include "base/buffer.h"
#include "syscalls/value.h"

enum colour {
	COLOUR_NONE,
	COLOUR_FAINT,
	COLOUR_NAME,
	COLOUR_STRING,
	COLOUR_FILE,
	COLOUR_ERROR,
	COLOUR_NOTICE,
};

struct value_text {
	struct value_sink sink;
	struct buffer *out;
	bool colour;
	bool first;	  /* the next value needs no comma */
	bool as_result;	  /* the next value is given as its number, and then its names */
	size_t invisible; /* counts the bytes that take no column */
};

void value_text_init(struct value_text *text, struct buffer *out, bool colour);
void value_text_switch_colour(struct value_text *text, enum colour colour);

static inline void value_text_paint(struct value_text *text, enum colour colour)
{
	if (text->colour)
		value_text_switch_colour(text, colour);
}
