#include "base/escape.h"

static bool ascii_is_printable(uint8_t byte)
{
	return byte >= ' ' && byte <= '~';
}

static char *octal_write(char *to, uint8_t byte)
{
	*to++ = (char)('0' + (byte >> 6));
	*to++ = (char)('0' + (byte >> 3 & 7));
	*to++ = (char)('0' + (byte & 7));
	return to;
}

void escape_c(struct buffer *out, struct bytes text, char delimiter)
{
	char *to = buffer_reserve(out, text.size * 4);

	for (size_t i = 0; i < text.size; i++) {
		uint8_t byte = text.data[i];
		if (ascii_is_printable(byte) && byte != '\\' && byte != (uint8_t)delimiter) {
			*to++ = (char)byte;
			continue;
		}
		*to++ = '\\';
		if (byte == '\\' || byte == '"')
			*to++ = (char)byte;
		else if (byte >= '\t' && byte <= '\r')
			*to++ = "tnvfr"[byte - '\t'];
		else if (!byte && (i + 1 == text.size || (uint8_t)(text.data[i + 1] - '0') > 9))
			*to++ = '0';
		else
			to = octal_write(to, byte);
	}
	out->size = to - out->data;
}

/* The length of the well-formed UTF-8 sequence at the start of `text`, or 0. */
static size_t utf8_decode(const uint8_t *text, size_t size, uint32_t *ret)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = text[0] < 0x80 ? 1 : __builtin_clz(~((uint32_t)text[0] << 24));

	if (length > MIN(size, 4) || (length == 1 && text[0] >= 0x80))
		return 0;
	uint32_t code = length == 1 ? text[0] : text[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	*ret = code;
	return code >= least[length] && code <= 0x10ffff && code >> 11 != 0x1b ? length : 0;
}

/* Control characters, and those that break, hide or reorder a line. */
static bool code_is_active(uint32_t code)
{
	static const uint32_t ranges[][2] = {
		{ 0, 0x1f },	    { 0x7f, 0xa0 },	{ 0xad, 0xad },
		{ 0x61c, 0x61c },   { 0x200b, 0x200f }, { 0x2028, 0x202e },
		{ 0x2060, 0x206f }, { 0xfeff, 0xfeff }, { 0xe0000, 0xe007f },
	};

	for (size_t i = 0; i < COUNT_OF(ranges) && code >= ranges[i][0]; i++)
		if (code <= ranges[i][1])
			return true;
	return false;
}

void escape_message(struct buffer *out, struct bytes text)
{
	size_t at = 0;

	while (at < text.size && ascii_is_printable(text.data[at]))
		at++;
	if (at)
		buffer_add(out, text.data, at);
	while (at < text.size) {
		uint32_t code;
		size_t length = utf8_decode(text.data + at, text.size - at, &code);
		if (length && !code_is_active(code))
			buffer_add(out, text.data + at, length);
		else
			escape_c(out, (struct bytes){ text.data + at, length ?: 1 }, 0);
		at += length ?: 1;
	}
}

static char *json_code_write(char *to, uint32_t code)
{
	if (code > 0xffff) {
		to = json_code_write(to, 0xd800 + ((code - 0x10000) >> 10));
		code = 0xdc00 + (code & 0x3ff);
	}
	*to++ = '\\';
	*to++ = 'u';
	for (int shift = 12; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[code >> shift & 15];
	return to;
}

bool escape_json(struct buffer *out, struct bytes text)
{
	bool exact = true;
	char *to = buffer_reserve(out, text.size * 6 + 2);

	*to++ = '"';
	for (size_t at = 0; at < text.size;) {
		uint32_t code;
		size_t length = utf8_decode(text.data + at, text.size - at, &code);
		if (!length) {
			exact = false;
			code = 0xfffd;
		}
		if (code == '"' || code == '\\' || code == '\n') {
			*to++ = '\\';
			*to++ = (char)(code == '\n' ? 'n' : code);
		} else if (!length || code_is_active(code)) {
			to = json_code_write(to, code);
		} else {
			for (size_t i = 0; i < length; i++)
				*to++ = (char)text.data[at + i];
		}
		at += length ?: 1;
	}
	*to++ = '"';
	out->size = to - out->data;
	return exact;
}

void escape_json_visible(struct buffer *out, struct bytes text)
{
	AUTO(buffer) struct buffer visible = { 0 };

	escape_message(&visible, text);
	escape_json(out, buffer_bytes(&visible));
}
