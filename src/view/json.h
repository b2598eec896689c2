/* The members of a JSON object. Each but the first begins with its comma. Keys need no escapes. */
#pragma once

#include "base/escape.h"
#include "view/text.h"

static inline void json_key(struct buffer *out, const char *key)
{
	buffer_add_string(out, ",\"");
	buffer_add_string(out, key);
	buffer_add_string(out, "\":");
}

static inline void json_number(struct buffer *out, const char *key, uint64_t number)
{
	json_key(out, key);
	buffer_add_unsigned(out, number);
}

static inline void json_literal(struct buffer *out, const char *key, const char *literal)
{
	json_key(out, key);
	buffer_add_string(out, literal);
}

static inline void json_flag(struct buffer *out, const char *key, bool flag)
{
	json_literal(out, key, flag ? "true" : "false");
}

/* Null, if the number is the one that stands for none. */
static inline void json_optional(struct buffer *out, const char *key, uint64_t number,
				 uint64_t none)
{
	if (number == none)
		json_literal(out, key, "null");
	else
		json_number(out, key, number);
}

/* For names of our own, which need no escapes either. */
static inline void json_word(struct buffer *out, const char *key, const char *word)
{
	json_literal(out, key, "\"");
	buffer_add_string(out, word);
	buffer_add_char(out, '"');
}

/* Any text, or null. */
static inline void json_text(struct buffer *out, const char *key, const char *text)
{
	json_key(out, key);
	if (text)
		escape_json(out, bytes_of(text));
	else
		buffer_add_string(out, "null");
}

/* For a viewer, and not for a program. */
static inline void json_label(struct buffer *out, const char *key, const char *text)
{
	json_key(out, key);
	escape_json_visible(out, bytes_of(text));
}

/* A string, since many readers keep only 53 bits of a number. */
static inline void json_address(struct buffer *out, const char *key, uint64_t address)
{
	json_literal(out, key, "\"");
	text_add_hex(out, address);
	buffer_add_char(out, '"');
}

static inline void json_open(struct buffer *out, const char *type)
{
	buffer_add_string(out, "{\"type\":\"");
	buffer_add_string(out, type);
	buffer_add_char(out, '"');
}

/* Makes an object of the members that were added since `start`. */
static inline void json_enclose(struct buffer *out, size_t start)
{
	if (out->size == start)
		buffer_add_char(out, ',');
	out->data[start] = '{';
	buffer_add_char(out, '}');
}
