#include "probe/address_syntax.h"

#include <inttypes.h>

#include "support/check.h"
#include "support/random.h"

static void term_describe(struct buffer *out, const struct address_term *term)
{
	if (term->kind == TERM_NUMBER)
		buffer_printf(out, " %" PRIu64, term->number);
	else if (term->kind == TERM_SYMBOL)
		buffer_printf(out, " <%s>%d", term->name, term->pick);
	else
		buffer_add_string(out, term->kind == TERM_EVERYTHING ? " all" : " -");
}

static void parse_describe(struct buffer *out, const char *text)
{
	AUTO(address_filters) address_filters filters = { 0 };

	if (error_describe(out, address_filters_parse(text, &filters)))
		return;
	VECTOR_EACH(filter, &filters) {
		buffer_printf(out, "%s %s", filter->action, filter->is_region ? "region" : "point");
		term_describe(out, &filter->start);
		term_describe(out, &filter->size);
		buffer_printf(out, " %s;", filter->file ?: "kernel");
	}
}

Test(address_syntax, forms)
{
	static const char *const cases[][2] = {
		{ "filter 0x10/16@/a/b@c", "filter region 16 16 /a/b@c;" },
		{ "tracestop * @ app", "stop region all - app;" },
		{ "start a #2,stop b #G", "start point <a>2 - kernel;stop point <b>0 - kernel;" },
		{ "stop 0/1", "stop region 0 1 kernel;" },
		{ "filter net/http.Get / puts@plt @x",
		  "filter region <net/http.Get>-1 <puts@plt>-1 x;" },
		{ "filter stop filter start",
		  "filter region <stop>-1 - kernel;filter region <start>-1 - kernel;" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(each, cases) {
		parse_describe(&out, (*each)[0]);
		ASSERT_TEXT(&out, (*each)[1], "%s", (*each)[0]);
	}
}

Test(address_syntax, mistakes)
{
	static const char *const cases[][2] = {
		{ " , ", "the filter is empty" },
		{ "filter\u00a0main", "no-break space" },
		{ "fliter main", "did you mean 'filter'?" },
		{ "filter", "START is missing at the end" },
		{ "filter main / @ app", "SIZE is missing before '@ app'" },
		{ "filter main @", "FILE is missing" },
		{ "filter main @ my app", "ends at a space or a comma" },
		{ "filter 0x10 @ app", "needs a size" },
		{ "filter main / 0", "size 0" },
		{ "start 0001135", "hexadecimal starts with 0x" },
		{ "start 11a9", "hexadecimal starts with 0x" },
		{ "start 0x10000000000000000", "does not fit" },
		{ "start main #", "picks no symbol" },
		{ "start main #-1", "picks no symbol" },
		{ "start *", "* is a whole region" },
		{ "filter * / 4", "* is a whole region" },
		{ "filter main / *", "* is a whole region" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(each, cases) {
		parse_describe(&out, (*each)[0]);
		const char *said = text_take(&out);
		cr_assert(strstr(said, (*each)[1]), "%s: %s", (*each)[0], said);
	}
}

/* Writes a term in one of its spellings, and what it must come to. */
static void term_invent(struct random *random, struct buffer *text, struct buffer *meaning)
{
	uint64_t number = random_next(random) >> random_below(random, 64) | 1;
	int pick = (int)random_below(random, 4) - 1;

	if (random_one_in(random, 2)) {
		buffer_printf(text, random_one_in(random, 2) ? "%" PRIu64 : "0x%" PRIx64, number);
		buffer_printf(meaning, " %" PRIu64, number);
	} else {
		buffer_printf(text, "f.%" PRIx64 " ", number);
		if (pick != PICK_ONLY)
			buffer_printf(text, "#%c",
				      pick ? '0' + pick : "0gG"[random_below(random, 3)]);
		buffer_printf(meaning, " <f.%" PRIx64 ">%d", number, pick);
	}
	buffer_add_spaces(text, random_below(random, 3));
}

Test(address_syntax, random_filters_keep_their_meaning_and_survive_damage)
{
	static const char *const separators[] = { " ", ",", " , ", "\r\n", "\t" };
	static const char damage[] = " ,/@#*0xg\xff";
	AUTO(buffer) struct buffer text = { 0 }, meaning = { 0 }, out = { 0 };
	struct random random = { 0 };

	for (int round = 0; round < 3000; round++) {
		do {
			bool stops = random_one_in(&random, 2),
			     has_file = random_one_in(&random, 2);
			buffer_add_string(&text, stops ? "tracestop " : "filter ");
			buffer_add_string(&meaning, stops ? "stop region" : "filter region");
			term_invent(&random, &text, &meaning);
			buffer_add_char(&text, '/');
			buffer_add_spaces(&text, random_below(&random, 2));
			term_invent(&random, &text, &meaning);
			buffer_printf(&text, "%s%s", has_file ? "@ ./a" : "",
				      separators[random_below(&random, COUNT_OF(separators))]);
			buffer_add_string(&meaning, has_file ? " ./a;" : " kernel;");
		} while (random_one_in(&random, 2));

		AUTO_FREE char *typed = string_format("%s", text_take(&text));
		parse_describe(&out, typed);
		ASSERT_TEXT(&out, text_take(&meaning), "%s", typed);

		typed[random_below(&random, strlen(typed))] =
			damage[random_below(&random, sizeof damage)];
		parse_describe(&out, typed);
		cr_assert(*text_take(&out), "%s", typed);
	}
}
