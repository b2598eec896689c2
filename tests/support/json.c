#include "support/json.h"

#include <ctype.h>
#include <string.h>

#define MOST_KEYS 64

size_t utf8_length(const char *text)
{
	/* The well-formed byte sequences, as the Unicode standard tabulates them. */
	static const struct form {
		uint8_t length, first[2], second[2];
	} forms[] = {
		{ 1, { 0x00, 0x7f } },
		{ 2, { 0xc2, 0xdf }, { 0x80, 0xbf } },
		{ 3, { 0xe0, 0xe0 }, { 0xa0, 0xbf } },
		{ 3, { 0xe1, 0xec }, { 0x80, 0xbf } },
		{ 3, { 0xed, 0xed }, { 0x80, 0x9f } },
		{ 3, { 0xee, 0xef }, { 0x80, 0xbf } },
		{ 4, { 0xf0, 0xf0 }, { 0x90, 0xbf } },
		{ 4, { 0xf1, 0xf3 }, { 0x80, 0xbf } },
		{ 4, { 0xf4, 0xf4 }, { 0x80, 0x8f } },
	};
	const uint8_t *bytes = (const uint8_t *)text;

	for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
		if (bytes[0] < form->first[0] || bytes[0] > form->first[1])
			continue;
		for (size_t i = 1; i < form->length; i++)
			if (bytes[i] < (i == 1 ? form->second[0] : 0x80) ||
			    bytes[i] > (i == 1 ? form->second[1] : 0xbf))
				return 0;
		return form->length;
	}
	return 0;
}

static bool one_of(const char **at, const char *characters)
{
	for (; *characters; characters++)
		if (**at == *characters)
			return ++*at;
	return false;
}

static bool word_skip(const char **at, const char *word)
{
	return !strncmp(*at, word, strlen(word)) && (*at += strlen(word));
}

static bool digits_skip(const char **at)
{
	const char *start = *at;

	while (isdigit(**at))
		++*at;
	return *at > start;
}

static bool number_skip(const char **at)
{
	one_of(at, "-");
	if (!(one_of(at, "0") || digits_skip(at)) || (one_of(at, ".") && !digits_skip(at)))
		return false;
	if (!one_of(at, "eE"))
		return true;
	one_of(at, "+-");
	return digits_skip(at);
}

static bool character_skip(const char **at)
{
	if (!one_of(at, "\\")) {
		size_t length = (uint8_t)(**at) < ' ' ? 0 : utf8_length(*at);
		*at += length;
		return length;
	}
	if (!one_of(at, "u"))
		return one_of(at, "\"\\/bfnrt");
	for (int i = 0; i < 4; i++)
		if (!one_of(at, "0123456789abcdefABCDEF"))
			return false;
	return true;
}

static bool string_skip(const char **at)
{
	if (!one_of(at, "\""))
		return false;
	while (!one_of(at, "\""))
		if (!character_skip(at))
			return false;
	return true;
}

static bool value_skip(const char **at);

static bool members_skip(const char **at)
{
	const char *keys[MOST_KEYS];
	size_t count = 0;

	do {
		const char *key = *at;
		if (count == MOST_KEYS || !string_skip(at))
			return false;
		for (size_t i = 0; i < count; i++)
			if (!memcmp(keys[i], key, *at - key))
				return false;
		keys[count++] = key;
		if (!one_of(at, ":") || !value_skip(at))
			return false;
	} while (one_of(at, ","));
	return one_of(at, "}");
}

static bool elements_skip(const char **at)
{
	do {
		if (!value_skip(at))
			return false;
	} while (one_of(at, ","));
	return one_of(at, "]");
}

static bool value_skip(const char **at)
{
	if (one_of(at, "{"))
		return one_of(at, "}") || members_skip(at);
	if (one_of(at, "["))
		return one_of(at, "]") || elements_skip(at);
	if (**at == '"')
		return string_skip(at);
	if (isalpha(**at))
		return word_skip(at, "null") || word_skip(at, "true") || word_skip(at, "false");
	return number_skip(at);
}

bool json_is_valid(const char *text)
{
	return value_skip(&text) && !*text;
}
