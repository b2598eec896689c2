/* Untrusted bytes as text that cannot act on a terminal or break out of a JSON string. */
#pragma once

#include "base/buffer.h"

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) };
}

/* Printable ASCII with C escapes. `delimiter` is the character that will end the text, or 0. */
void escape_c(struct buffer *out, struct bytes text, char delimiter);

/* Keeps printable UTF-8 and backslashes, for messages that quote what a person typed. */
void escape_message(struct buffer *out, struct bytes text);

/* A JSON string of what escape_message() gives, for a reader that would show it as it is. */
void escape_json_visible(struct buffer *out, struct bytes text);

/* A JSON string, quotes included. Returns false if bytes that are not UTF-8 became U+FFFD. */
bool escape_json(struct buffer *out, struct bytes text);
