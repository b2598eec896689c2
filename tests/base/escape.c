#include "base/escape.h"

#include <ctype.h>

#include "support/check.h"
#include "support/json.h"
#include "support/random.h"

/* Reads the inside of a string literal as a C compiler would. */
static void c_unescape(struct buffer *out, const char *text)
{
	static const char letters[] = "tnvfr\\\"", meanings[] = "\t\n\v\f\r\\\"";

	while (*text) {
		int byte = (uint8_t)*text++;
		if (byte == '\\' && isdigit(*text)) {
			byte = 0;
			for (int i = 0; i < 3 && *text >= '0' && *text <= '7'; i++)
				byte = byte * 8 + *text++ - '0';
		} else if (byte == '\\') {
			const char *letter = strchr(letters, *text++);
			byte = letter ? (uint8_t)meanings[letter - letters] : '?';
		}
		buffer_add_char(out, (char)byte);
	}
}

static bool delimiter_is_bare(const char *text, char delimiter)
{
	for (; *text; text += *text == '\\' ? 2 : 1)
		if (*text == delimiter)
			return true;
	return false;
}

Test(escape, c_examples)
{
	static const struct {
		struct bytes text;
		char delimiter;
		const char *expected;
	} cases[] = {
		{ LITERAL(""), '"', "" },
		{ LITERAL("\t\n\v\f\r\\"), 0, "\\t\\n\\v\\f\\r\\\\" },
		{ LITERAL("<\"a\">"), '"', "<\\\"a\\\">" },
		{ LITERAL("<\"a\">"), '>', "<\"a\"\\076" },
		{ LITERAL("\033[2J\177é"), 0, "\\033[2J\\177\\303\\251" },
		{ LITERAL("\0a\0001\0"), 0, "\\0a\\0001\\0" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(row, cases) {
		escape_c(&out, row->text, row->delimiter);
		ASSERT_TEXT(&out, row->expected, "row %td", row - cases);
	}
}

Test(escape, c_round_trips)
{
	static const char delimiters[] = { 0, '"', '>' };
	struct random random = { 0 };

	for (int i = 0; i < 5000; i++) {
		AUTO(buffer) struct buffer escaped = { 0 }, back = { 0 };
		uint8_t text[100];
		size_t size = 1 + random_below(&random, sizeof text);
		char delimiter = RANDOM_PICK(&random, delimiters);

		random_text(&random, text, size);
		escape_c(&escaped, (struct bytes){ text, size }, delimiter);
		cr_assert(text_is_printable(escaped.data, escaped.size), "iteration %d", i);
		c_unescape(&back, text_take(&escaped));
		cr_assert(!delimiter_is_bare(escaped.data, delimiter), "iteration %d", i);
		cr_assert(back.size == size && !memcmp(back.data, text, size), "iteration %d", i);
	}
}

Test(escape, utf8_examples)
{
	/* An expectation that is left out is the text itself. */
	static const struct {
		const char *name, *text, *json, *message;
	} cases[] = {
		{ "empty", "" },
		{ "every length", "aé€😀" },
		{ "the ends of each length", "\u07ff\u0800\uffff\U00010000\U0010ffff" },
		{ "beside the surrogates", "\ud7ff\ue000" },
		{ "a real replacement character", "\ufffd" },
		{ "quotes", "\"a\\b\"", "\\\"a\\\\b\\\"" },
		{ "controls", "\n\t\033\177", "\\n\\u0009\\u001b\\u007f", "\\n\\t\\033\\177" },
		{ "8-bit CSI", "\xc2\x9b", "\\u009b", "\\302\\233" },
		{ "no-break space", "\u00a0", "\\u00a0", "\\302\\240" },
		{ "zero-width space", "\u200b", "\\u200b", "\\342\\200\\213" },
		{ "line separator", "\u2028", "\\u2028", "\\342\\200\\250" },
		{ "override", "\u202e\u202c", "\\u202e\\u202c", "\\342\\200\\256\\342\\200\\254" },
		{ "isolate", "\u2066\u2069", "\\u2066\\u2069", "\\342\\201\\246\\342\\201\\251" },
		{ "soft hyphen", "\u00ad", "\\u00ad", "\\302\\255" },
		{ "tag", "\U000e0041", "\\udb40\\udc41", "\\363\\240\\201\\201" },
		{ "byte order mark", "\ufeff", "\\ufeff", "\\357\\273\\277" },
		{ "Latin-1", "caf\xe9!", "caf\\ufffd!", "caf\\351!" },
		{ "stray continuation", "\x80é", "\\ufffdé", "\\200é" },
		{ "cut short", "\xe2\x82", "\\ufffd\\ufffd", "\\342\\202" },
		{ "overlong slash", "\xc0\xaf", "\\ufffd\\ufffd", "\\300\\257" },
		{ "overlong", "\xe0\x9f\xbf", "\\ufffd\\ufffd\\ufffd", "\\340\\237\\277" },
		{ "surrogate", "\xed\xa0\x80", "\\ufffd\\ufffd\\ufffd", "\\355\\240\\200" },
		{ "past the last plane", "\xf4\x90\x80\x80", "\\ufffd\\ufffd\\ufffd\\ufffd",
		  "\\364\\220\\200\\200" },
		{ "never in UTF-8", "\xff", "\\ufffd", "\\377" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(row, cases) {
		AUTO_FREE char *json = string_format("\"%s\"", row->json ?: row->text);
		bool exact = escape_json(&out, bytes_of(row->text));
		ASSERT_TEXT(&out, json, "%s", row->name);
		cr_assert_eq(exact, !strstr(json, "\\ufffd"), "%s", row->name);
		escape_message(&out, bytes_of(row->text));
		ASSERT_TEXT(&out, row->message ?: row->text, "%s", row->name);
	}
}

static bool utf8_is_valid(const char *text, size_t size)
{
	for (size_t at = 0; at < size; at += utf8_length(text + at))
		if (!utf8_length(text + at))
			return false;
	return true;
}

Test(escape, any_bytes_become_inert_utf8)
{
	AUTO(buffer) struct buffer out = { 0 };
	struct random random = { 0 };

	for (int i = 0; i < 30000; i++) {
		char text[8] = "";
		struct bytes bytes = { (uint8_t *)text, random_below(&random, sizeof text) };

		random_text(&random, text, bytes.size);
		cr_assert_eq(escape_json(&out, bytes), utf8_is_valid(text, bytes.size),
			     "iteration %d", i);
		cr_assert(json_is_valid(text_take(&out)), "iteration %d: %s", i, out.data);

		escape_message(&out, bytes);
		for (size_t at = 0; at < out.size; at++)
			cr_assert(!iscntrl((uint8_t)out.data[at]), "iteration %d", i);
		const char *message = text_take(&out);
		cr_assert(utf8_is_valid(message, strlen(message)), "iteration %d", i);
	}
}
