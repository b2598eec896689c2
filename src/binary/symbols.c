#include <string.h>

#include "base/vector.h"
#include "binary/symbol_table.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
};

struct entry {
	struct symbol symbol;
	enum symbol_rank rank;
};

/* From `start` to the next span, no other symbol can be the answer. */
struct span {
	uint64_t start;
	const struct symbol *symbol;
};

struct symbols {
	VECTOR(struct entry) entries;
	VECTOR(struct span) spans;
	VECTOR(char *) kept;
};

/* Those that have started and may not have ended, innermost last. */
typedef VECTOR(const struct symbol *) open_symbols;

struct symbols *symbols_new(void)
{
	return NEW(struct symbols);
}

void symbols_free(struct symbols *symbols)
{
	VECTOR_EACH(names, &symbols->kept)
		free(*names);
	free(symbols->kept.items);
	free(symbols->spans.items);
	free(symbols->entries.items);
	free(symbols);
}

void symbols_add(struct symbols *symbols, struct symbol symbol, enum symbol_rank rank)
{
	symbol.size = MIN(symbol.size, UINT64_MAX - symbol.start);
	*VECTOR_ADD(&symbols->entries) = (struct entry){ symbol, rank };
}

char *symbols_keep(struct symbols *symbols, char *names)
{
	return *VECTOR_ADD(&symbols->kept) = names;
}

static uint64_t symbol_end(const struct symbol *symbol)
{
	return symbol->start + symbol->size;
}

static void digit_sort(const struct entry *from, struct entry *to, size_t count, unsigned shift)
{
	size_t places[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[(from[i].symbol.start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].symbol.start >> shift) % DIGITS]++] = from[i];
}

/* A radix sort, by the bits that differ. It is stable: the order of aliases settles their ties. */
static void entries_sort(struct symbols *symbols)
{
	struct entry *entries = symbols->entries.items;
	size_t count = symbols->entries.count;
	uint64_t differing = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		differing |= entries[i].symbol.start ^ entries[0].symbol.start;
		sorted &= entries[i].symbol.start >= entries[i - 1].symbol.start;
	}
	if (sorted)
		return;

	AUTO_FREE struct entry *spare = memory_resize(NULL, count, sizeof *spare);
	while (differing) {
		unsigned shift = __builtin_ctzll(differing);
		digit_sort(entries, spare, count, shift);
		symbols->entries.items = spare;
		spare = entries;
		entries = symbols->entries.items;
		differing &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	symbols->entries.capacity = count;
}

/* A constructor has two names that differ in one digit, and demangling both would be slow. */
static bool names_are_twins(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b ||
	       (*a >= '0' && *a <= '9' && *b >= '0' && *b <= '9' && !strcmp(a + 1, b + 1));
}

/* Fewer leading underscores, or else more characters, in the name as it is shown. */
static bool name_is_better(const char *name, const char *rival)
{
	if (names_are_twins(name, rival))
		return false;

	AUTO_FREE char *demangled = symbol_demangle(name);
	AUTO_FREE char *rival_demangled = symbol_demangle(rival);
	name = demangled ?: name;
	rival = rival_demangled ?: rival;

	size_t underscores = strspn(name, "_"), rival_underscores = strspn(rival, "_");
	return underscores != rival_underscores ? underscores < rival_underscores
						: strlen(name) > strlen(rival);
}

/* perf's choice, so that reports can be compared. Of labels, it takes the last. */
static const struct entry *alias_choose(const struct entry *first, const struct entry *end)
{
	const struct entry *best = first;

	for (const struct entry *alias = first + 1; alias < end; alias++)
		if (alias->rank != best->rank
			    ? alias->rank > best->rank
			    : alias->rank == RANK_LABEL ||
				      name_is_better(alias->symbol.name, best->symbol.name))
			best = alias;
	return best;
}

/* Closes what ends by `address`. Where an inner symbol ends, the one around it resumes. */
static void spans_advance(struct symbols *symbols, open_symbols *open, uint64_t address)
{
	while (open->count && symbol_end(open->items[open->count - 1]) <= address) {
		uint64_t end = symbol_end(open->items[--open->count]);
		while (open->count && symbol_end(open->items[open->count - 1]) <= end)
			open->count--;
		if (open->count)
			*VECTOR_ADD(&symbols->spans) =
				(struct span){ end, open->items[open->count - 1] };
	}
}

/* Opens the symbols that start at one address. The next start is `room` bytes on. */
static void aliases_open(struct symbols *symbols, open_symbols *open, struct entry *first,
			 const struct entry *end, uint64_t room)
{
	const struct entry *best = alias_choose(first, end);

	spans_advance(symbols, open, first->symbol.start);
	if (best->rank == RANK_LABEL && open->count)
		return;
	for (struct entry *alias = first; alias < end; alias++)
		if (alias->rank == RANK_LABEL)
			alias->symbol.size = MIN(alias->symbol.size, room);
		else if (alias->symbol.size > best->symbol.size)
			*VECTOR_ADD(open) = &alias->symbol;
	*VECTOR_ADD(open) = &best->symbol;
	*VECTOR_ADD(&symbols->spans) = (struct span){ best->symbol.start, &best->symbol };
}

void symbols_index(struct symbols *symbols)
{
	open_symbols open = { 0 };
	size_t count = symbols->entries.count;

	entries_sort(symbols);
	struct entry *entries = symbols->entries.items;
	for (size_t first = 0, next = 0; first < count; first = next) {
		uint64_t start = entries[first].symbol.start;
		while (next < count && entries[next].symbol.start == start)
			next++;
		aliases_open(symbols, &open, entries + first, entries + next,
			     next < count ? entries[next].symbol.start - start : UINT64_MAX);
	}
	spans_advance(symbols, &open, UINT64_MAX);
	free(open.items);
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	const struct span *span = symbols->spans.items;

	if (!span)
		return NULL;
	for (size_t count = symbols->spans.count; count > 1; count -= count / 2)
		span += span[count / 2].start <= address ? count / 2 : 0;
	return address - span->symbol->start < span->symbol->size ? span->symbol : NULL;
}

const struct symbol *symbols_named(const struct symbols *symbols, const char *name)
{
	VECTOR_EACH(entry, &symbols->entries)
		if (!strcmp(entry->symbol.name, name))
			return &entry->symbol;
	return NULL;
}
