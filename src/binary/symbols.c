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

static void digit_sort(const struct entry *entries, size_t count, unsigned shift,
		       const uint32_t *from, uint32_t *to)
{
	uint32_t places[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[(entries[i].symbol.start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(entries[from[i]].symbol.start >> shift) % DIGITS]++] = from[i];
}

/*
 * The entries' numbers, by address: fresh memory is what costs most here, so they stay in place.
 * A radix sort on the bits that differ. It is stable, since the order of aliases settles ties.
 */
static uint32_t *entries_order(const struct entry *entries, size_t count)
{
	uint32_t *order = memory_new(count, sizeof *order);
	AUTO_FREE uint32_t *spare = memory_new(count, sizeof *spare);
	uint64_t differing = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		order[i] = i;
		differing |= entries[i].symbol.start ^ entries[0].symbol.start;
		sorted &= entries[i].symbol.start >= entries[i - 1].symbol.start;
	}
	while (differing && !sorted) {
		unsigned shift = __builtin_ctzll(differing);
		uint32_t *from = order;
		digit_sort(entries, count, shift, from, order = spare);
		spare = from;
		differing &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	return order;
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

/* As perf has it, so that reports can be compared. Of labels, that is the later. */
static bool alias_is_better(const struct entry *later, const struct entry *earlier)
{
	if (later->rank != earlier->rank)
		return later->rank > earlier->rank;
	return later->rank == RANK_LABEL ||
	       name_is_better(later->symbol.name, earlier->symbol.name);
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
static void aliases_open(struct symbols *symbols, open_symbols *open, const uint32_t *numbers,
			 size_t count, uint64_t room)
{
	struct entry *entries = symbols->entries.items, *best = &entries[numbers[0]];

	for (size_t i = 1; i < count; i++)
		if (alias_is_better(&entries[numbers[i]], best))
			best = &entries[numbers[i]];
	spans_advance(symbols, open, best->symbol.start);
	if (best->rank == RANK_LABEL) {
		if (open->count)
			return;
		best->symbol.size = MIN(best->symbol.size, room);
	}
	for (size_t i = 0; i < count; i++) {
		const struct entry *alias = &entries[numbers[i]];
		if (alias->rank != RANK_LABEL && alias->symbol.size > best->symbol.size)
			*VECTOR_ADD(open) = &alias->symbol;
	}
	*VECTOR_ADD(open) = &best->symbol;
	*VECTOR_ADD(&symbols->spans) = (struct span){ best->symbol.start, &best->symbol };
}

void symbols_index(struct symbols *symbols)
{
	const struct entry *entries = symbols->entries.items;
	size_t count = symbols->entries.count;
	AUTO_FREE uint32_t *order = entries_order(entries, count);
	open_symbols open = { 0 };

	for (size_t first = 0, next = 0; first < count; first = next) {
		uint64_t start = entries[order[first]].symbol.start;
		while (next < count && entries[order[next]].symbol.start == start)
			next++;
		aliases_open(symbols, &open, order + first, next - first,
			     next < count ? entries[order[next]].symbol.start - start : UINT64_MAX);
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
