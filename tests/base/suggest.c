#include "base/suggest.h"

#include "support/check.h"

Test(suggest, finds_the_nearest_word_or_none)
{
	static const char *const words[] = {
		"read", "readv", "write", "openat", "dup", "dup2", "x"
	};
	static const struct {
		const char *typed, *expected;
	} cases[] = {
		{ "readv", "readv" },
		{ "raed", "read" },
		{ "wrte", "write" },
		{ "writte", "write" },
		{ "wrize", "write" },
		{ "OPENAT", "openat" },
		{ "open_att", "openat" },
		{ "dup3", "dup" },
		{ "y", "" },
		{ "", "" },
		{ "socket", "" },
		{ "a word that is far longer than any that sonde could know", "" },
	};

	EACH(row, cases) {
		struct suggestion suggestion = { .typed = row->typed };
		EACH(word, words)
			suggestion_consider(&suggestion, *word);
		cr_assert_str_eq(suggestion.best ?: "", row->expected, "'%s' gave '%s'", row->typed,
				 suggestion.best ?: "");
	}
}
