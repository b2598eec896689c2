#include "probe/name_filter.h"

#include "support/check.h"
#include "support/random.h"

static const char *const names[] = { "a", "ab", "b", "c" };

/* Writes a random filter, and returns the set of `names` that it must pass. */
static unsigned filter_invent(struct random *random, struct buffer *text, unsigned depth)
{
	static const struct {
		const char *text;
		unsigned set;
	} globs[] = { { "a", 1 },     { "a*", 3 }, { "*b", 6 },
		      { "[!a]", 12 }, { "?", 13 }, { "\\!", 0 } };
	unsigned either = 0;

	do {
		unsigned both = 15;
		do {
			bool is_negated = random_one_in(random, 3);
			size_t glob = random_below(random, COUNT_OF(globs));
			unsigned set = globs[glob].set;

			buffer_add_spaces(text, random_below(random, 2));
			buffer_add_string(text, is_negated ? "!" : "");
			if (depth && random_one_in(random, 3)) {
				buffer_add_char(text, '(');
				set = filter_invent(random, text, depth - 1);
				buffer_add_char(text, ')');
			} else {
				buffer_add_string(text, globs[glob].text);
			}
			both &= is_negated ? ~set : set;
			buffer_add_char(text, '&');
		} while (random_one_in(random, 3));
		either |= both;
		text->data[text->size - 1] = '|';
	} while (random_one_in(random, 3));
	text->size--;
	return either;
}

Test(name_filter, agrees_with_the_algebra_of_sets)
{
	AUTO(buffer) struct buffer text = { 0 };
	struct random random = { 0 };

	for (int round = 0; round < 2000; round++) {
		AUTO(name_filter) struct name_filter *filter = NULL;
		unsigned set = filter_invent(&random, &text, 2);
		const char *written = text_take(&text);

		ASSERT_SUCCESS(name_filter_parse(written, &filter));
		for (size_t i = 0; i < COUNT_OF(names); i++)
			cr_assert_eq(name_filter_passes(filter, names[i], NULL), set >> i & 1,
				     "'%s' on %s", written, names[i]);
	}
}

Test(name_filter, a_mistake_is_named)
{
	static const struct {
		const char *text, *expected;
	} cases[] = {
		{ "", "expected a name at its end" },	 { "a |", "expected a name at its end" },
		{ "(a", "expected ')' at its end" },	 { "a)", "expected '&' or '|' at ')'" },
		{ "a b", "expected '&' or '|' at 'b'" }, { "a && b", "expected a name at '& b'" },
	};
	char deep[1000] = { 0 };
	struct name_filter *filter;

	EACH(row, cases) {
		AUTO(error) struct error *error = name_filter_parse(row->text, &filter);
		cr_assert(error && strstr(error->message, row->expected), "'%s'", row->text);
	}
	memset(deep, '(', sizeof deep - 1);
	AUTO(error) struct error *error = name_filter_parse(deep, &filter);
	cr_assert(error && strstr(error->message, "more than 256 terms"));
}
