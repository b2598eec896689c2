#include "binary/symbols_build.h"
#include "support/check.h"
#include "support/random.h"

struct given {
	struct symbol symbol;
	enum symbol_rank rank;
};

static struct symbols *symbols_of(const struct given *given, size_t count)
{
	struct symbols *symbols = symbols_new();

	for (size_t i = 0; i < count && given[i].symbol.name; i++)
		symbols_add(symbols, given[i].symbol, given[i].rank);
	symbols_index(symbols);
	return symbols;
}

/* The initial of each address's symbol. */
Test(symbols, labels_and_nesting)
{
	static const struct {
		const char *expected;
		struct given given[3];
	} cases[] = {
		{ "........" },
		{ ".aa..b..", { { { 5, 1, "b" }, RANK_LOCAL }, { { 1, 2, "a" }, RANK_LOCAL } } },
		{ "aabbaa..", { { { 0, 6, "a" }, RANK_LOCAL }, { { 2, 2, "b" }, RANK_LOCAL } } },
		{ "aabbbb..", { { { 0, 4, "a" }, RANK_LOCAL }, { { 2, 4, "b" }, RANK_LOCAL } } },
		{ "aabb....", { { { 0, 2, "a" }, RANK_GLOBAL }, { { 0, 4, "b" }, RANK_WEAK } } },
		{ "aaab....", { { { 0, 7, "a" }, RANK_LABEL }, { { 3, 1, "b" }, RANK_WEAK } } },
		{ "aaaa....", { { { 0, 4, "a" }, RANK_WEAK }, { { 2, 6, "b" }, RANK_LABEL } } },
		{ "aa......", { { { 0, 2, "a" }, RANK_WEAK }, { { 0, 6, "b" }, RANK_LABEL } } },
		{ "bbb.....", { { { 0, 3, "a" }, RANK_LABEL }, { { 0, 3, "b" }, RANK_LABEL } } },
		{ "aa......", { { { 0, 8, "a" }, RANK_LABEL }, { { 2, 0, "b" }, RANK_LABEL } } },
		{ "......aa", { { { 6, UINT64_MAX, "a" }, RANK_LOCAL } } },
	};

	EACH(each, cases) {
		AUTO(symbols)
		struct symbols *symbols = symbols_of(each->given, COUNT_OF(each->given));
		char found[] = "........";
		for (size_t address = 0; found[address]; address++)
			if (symbols_find(symbols, address))
				found[address] = *symbols_find(symbols, address)->name;
		cr_assert_str_eq(found, each->expected);
	}
}

Test(symbols, aliases_are_chosen_in_any_order_and_all_can_be_named)
{
	static const struct {
		const char *winner, *loser;
		enum symbol_rank winner_rank, loser_rank;
	} cases[] = {
		{ "__global", "local_name", RANK_GLOBAL, RANK_LOCAL },
		{ "__local", "weak_name", RANK_LOCAL, RANK_WEAK },
		{ "_a", "__longer", RANK_GLOBAL, RANK_GLOBAL },
		{ "free@@GLIBC_2.2.5", "free", RANK_GLOBAL, RANK_GLOBAL },
		{ "_Z6longerv", "_Z1aPKcS0_S0_", RANK_GLOBAL, RANK_GLOBAL },
	};

	EACH(each, cases) {
		struct given winner = { { 8, 4, each->winner }, each->winner_rank };
		struct given both_ways[] = { winner,
					     { { 8, 4, each->loser }, each->loser_rank },
					     winner };
		for (size_t first = 0; first < 2; first++) {
			AUTO(symbols) struct symbols *symbols = symbols_of(both_ways + first, 2);
			cr_assert_str_eq(symbols_find(symbols, 9)->name, each->winner);
			cr_assert_eq(symbols_named(symbols, each->loser)->start, 8);
			cr_assert_null(symbols_named(symbols, "other"));
		}
	}
}

static const struct symbol *innermost(const struct given *given, size_t count, uint64_t address)
{
	const struct symbol *found = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = &given[i].symbol;
		if (address >= symbol->start && address - symbol->start < symbol->size &&
		    (!found || symbol->start > found->start))
			found = symbol;
	}
	return found;
}

Test(symbols, match_a_search_of_them_all)
{
	struct random random = { 0 };
	struct given given[40];

	for (int iteration = 0; iteration < 200; iteration++) {
		EACH(each, given)
			*each = (struct given){ { random_number(&random) / 2,
						  random_number(&random) / 2 + 1, "name" },
						RANK_WEAK + random_below(&random, 3) };

		AUTO(symbols) struct symbols *symbols = symbols_of(given, COUNT_OF(given));
		EACH(each, given) {
			uint64_t start = each->symbol.start, end = start + each->symbol.size;
			uint64_t edges[] = { start - 1, start, end - 1, end };
			EACH(edge, edges) {
				const struct symbol *found = symbols_find(symbols, *edge);
				const struct symbol *expected =
					innermost(given, COUNT_OF(given), *edge);
				if (found && expected ? found->start != expected->start
						      : found != expected)
					cr_assert_fail("iteration %d, address %#lx", iteration,
						       *edge);
			}
		}
	}
}
