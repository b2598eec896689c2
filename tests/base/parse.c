#include "base/parse.h"

#include <inttypes.h>

#include "support/check.h"

struct example {
	const char *text;
	const char *outcome; /* NULL if the text is malformed */
};

static void examples_check(struct error *(*parse)(const char *text, uint64_t *ret),
			   const char *wanted, const struct example *examples, size_t count)
{
	AUTO(buffer) struct buffer out = { 0 };

	for (const struct example *row = examples; row < examples + count; row++) {
		AUTO_FREE char *refusal = string_format("'%s' is not %s", row->text, wanted);
		uint64_t number;
		if (!error_describe(&out, parse(row->text, &number)))
			buffer_printf(&out, "%" PRIu64, number);
		ASSERT_TEXT(&out, row->outcome ?: refusal, "'%s'", row->text);
	}
}

static struct error *positive_parse(const char *text, uint64_t *ret)
{
	return parse_integer(text, 1, UINT64_MAX, ret);
}

Test(parse, integers)
{
	static const struct example examples[] = {
		{ "1", "1" },
		{ " \t42\r\n", "42" },
		{ "+7", "7" },
		{ "010", "10" },
		{ "18446744073709551615", "18446744073709551615" },
		{ "18446744073709551616",
		  "'18446744073709551616' is not between 1 and 18446744073709551615" },
		{ "0", "'0' is not between 1 and 18446744073709551615" },
		{ "" },
		{ " " },
		{ "+" },
		{ "-1" },
		{ "+-1" },
		{ "++1" },
		{ "+ 1" },
		{ "0x10" },
		{ "1,000" },
		{ "1 000" },
		{ "1.0" },
		{ "1e3" },
		{ "10k" },
		{ "１" },
	};

	examples_check(positive_parse, "a whole number from 1 up", examples, COUNT_OF(examples));
}

Test(parse, durations)
{
	static const struct example examples[] = {
		{ "0", "0" },
		{ "2", "2000000" },
		{ ".5", "500000" },
		{ "+1.", "1000000" },
		{ "1e3", "1000000000" },
		{ "15ns", "15" },
		{ "200us", "200000" },
		{ "200µs", "200000" },
		{ "200\u03bcs", "200000" },
		{ "4.35ms", "4350000" },
		{ " 1.5 S\r\n", "1500000000" },
		{ "5000000000s", "'5000000000s' is too large" },
		{ "1e999", "'1e999' is too large" },
		{ "" },
		{ "ms" },
		{ "." },
		{ "-1" },
		{ "0,5" },
		{ "0x10" },
		{ "inf" },
		{ "nan" },
		{ "1m" },
		{ "1 m s" },
		{ "1s 2" },
		{ "1.2.3" },
	};

	examples_check(parse_duration, "a time such as 0.5 (in ms), 200us or 2s", examples,
		       COUNT_OF(examples));
}

static struct error *pages_parse(const char *text, uint64_t *ret)
{
	return parse_size(text, 4096, ret);
}

Test(parse, sizes)
{
	static const struct example examples[] = {
		{ "8", "32768" },
		{ "100B", "100" },
		{ "512k", "524288" },
		{ "512KB", "524288" },
		{ " 16 MiB\r\n", "16777216" },
		{ "1.5M", "1572864" },
		{ "4gb", "4294967296" },
		{ "99999999999G", "'99999999999G' is too large" },
		{ "" },
		{ "M" },
		{ "-1M" },
		{ "1,024K" },
		{ "0x1B" },
		{ "16MM" },
		{ "1Q" },
	};

	examples_check(pages_parse, "a size such as 512K or 16M", examples, COUNT_OF(examples));
}

Test(parse, id_lists)
{
	static const struct {
		const char *text;
		bool ranges;
		const char *outcome;
	} cases[] = {
		{ "3,1,2", false, "7 3 1 2 " },
		{ " 1, 2 3\t4\r\n5,,\n", false, "7 1 2 3 4 5 " },
		{ "7,1,1,+1", false, "7 1 " },
		{ "1,5-8,99-99", true, "7 1 5 6 8 99 " },
		{ "1-3", false, "'1-3' is not a whole number from 1 up" },
		{ " ,\n", true, "the list is empty" },
		{ "3-", true, "the range '3-' has no end" },
		{ "-3", true, "'-3' is not a whole number from 1 up" },
		{ "3-1", true, "the range 3-1 runs backwards" },
		{ "1-2-3", true, "'2-3' is not a whole number from 1 up" },
		{ "0", true, "'0' is not between 1 and 99" },
		{ "1-100", true, "'100' is not between 1 and 99" },
		{ "4294967297", true, "'4294967297' is not between 1 and 99" },
		{ "1;2", true, "'1;2' is not a whole number from 1 up" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(row, cases) {
		AUTO(id_list) id_list list = { 0 };
		*VECTOR_ADD(&list) = 7;
		if (!error_describe(&out, parse_id_list(row->text, 1, 99, row->ranges, &list)))
			VECTOR_EACH(id, &list)
				buffer_printf(&out, "%u ", *id);
		ASSERT_TEXT(&out, row->outcome, "'%s'", row->text);
	}
}
