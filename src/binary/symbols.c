#include <string.h>

#include "base/vector.h"
#include "binary/symbols_build.h"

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
	uint32_t entry;
	uint32_t reach; /* of its symbol from there, which saves a look at that; or UINT32_MAX */
};

struct symbols {
	VECTOR(struct entry) entries;
	VECTOR(struct span) spans;
	VECTOR(char *) kept;
	/* For each equal stretch of addresses, the last span that starts before it. */
	id_list stretches;
	unsigned stretch_bits;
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
	id_list_cleanup(&symbols->stretches);
	free(symbols->entries.items);
	free(symbols);
}

void symbols_reserve(struct symbols *symbols, size_t count)
{
	symbols->entries.items = memory_new(count, sizeof(struct entry));
	symbols->spans.items = memory_new(count, sizeof(struct span));
	symbols->entries.capacity = symbols->spans.capacity = count;
}

void symbols_add(struct symbols *symbols, struct symbol symbol, enum symbol_rank rank)
{
	uint64_t size = MIN(symbol.size, UINT64_MAX - symbol.start);

	*VECTOR_ADD(&symbols->entries) =
		(struct entry){ { symbol.start, size, symbol.name }, rank };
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

/* A radix sort on the bits that differ. */
static uint32_t *entries_sort(const struct entry *entries, size_t count)
{
	uint32_t *order = memory_new(count, sizeof *order);
	AUTO_FREE uint32_t *spare = memory_new(count, sizeof *spare);
	uint64_t differing = 0;

	for (size_t i = 1; i < count; i++) {
		order[i] = i;
		differing |= entries[i].symbol.start ^ entries[0].symbol.start;
	}
	while (differing) {
		unsigned shift = __builtin_ctzll(differing);
		uint32_t *from = order;
		digit_sort(entries, count, shift, from, order = spare);
		spare = from;
		differing &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	return order;
}

/*
 * The entries' numbers, by address: fresh memory is what costs most here, so they stay in place.
 * It is stable, since the order of aliases settles ties. Most of kallsyms is in order already.
 */
static uint32_t *entries_order(const struct entry *entries, size_t count)
{
	uint32_t *order = memory_new(count, sizeof *order);
	size_t sorted = !!count;

	while (sorted < count && entries[sorted].symbol.start >= entries[sorted - 1].symbol.start)
		sorted++;

	AUTO_FREE uint32_t *rest = count ? entries_sort(entries + sorted, count - sorted) : NULL;
	for (size_t head = 0, tail = 0; head + tail < count;) {
		bool takes_head =
			sorted + tail == count ||
			(head < sorted &&
			 entries[head].symbol.start <= entries[sorted + rest[tail]].symbol.start);
		order[head + tail] = takes_head ? head : sorted + rest[tail];
		head += takes_head;
		tail += !takes_head;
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

static void span_add(struct symbols *symbols, uint64_t start, const struct symbol *symbol)
{
	*VECTOR_ADD(&symbols->spans) =
		(struct span){ start, (const struct entry *)symbol - symbols->entries.items,
			       MIN(symbol_end(symbol) - start, UINT32_MAX) };
}

/* Closes what ends by `address`. Where an inner symbol ends, the one around it resumes. */
static void spans_advance(struct symbols *symbols, open_symbols *open, uint64_t address)
{
	while (open->count && symbol_end(open->items[open->count - 1]) <= address) {
		uint64_t end = symbol_end(open->items[--open->count]);
		while (open->count && symbol_end(open->items[open->count - 1]) <= end)
			open->count--;
		if (open->count)
			span_add(symbols, end, open->items[open->count - 1]);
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
	span_add(symbols, best->symbol.start, &best->symbol);
}

/* A few spans to a stretch. Data far above the code would crowd it, so the last tenth has one. */
static void stretches_make(struct symbols *symbols)
{
	const struct span *spans = symbols->spans.items;
	size_t count = symbols->spans.count;
	uint64_t reach = spans[count - 1 - count / 10].start - spans->start;

	while (reach >> symbols->stretch_bits > count / 2 + 1)
		symbols->stretch_bits++;
	for (size_t i = 0, last = reach >> symbols->stretch_bits; i < count; i++) {
		uint64_t stretch =
			MIN((spans[i].start - spans->start) >> symbols->stretch_bits, last);
		while (symbols->stretches.count <= stretch)
			*VECTOR_ADD(&symbols->stretches) = i - !!i;
	}
	*VECTOR_ADD(&symbols->stretches) = count - 1;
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
	if (symbols->spans.count)
		stretches_make(symbols);
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	const struct span *span = symbols->spans.items;

	if (!symbols->spans.count || address < span->start)
		return NULL;

	const uint32_t *stretch =
		symbols->stretches.items +
		MIN((address - span->start) >> symbols->stretch_bits, symbols->stretches.count - 2);
	span += stretch[0];
	for (size_t count = stretch[1] - stretch[0] + 1; count > 1; count -= count / 2)
		span += span[count / 2].start <= address ? count / 2 : 0;

	const struct symbol *symbol = &symbols->entries.items[span->entry].symbol;
	if (span->reach == UINT32_MAX)
		return address < symbol_end(symbol) ? symbol : NULL;
	return address - span->start < span->reach ? symbol : NULL;
}

const struct symbol *symbols_named(const struct symbols *symbols, const char *name)
{
	VECTOR_EACH(entry, &symbols->entries)
		if (!strcmp(entry->symbol.name, name))
			return &entry->symbol;
	return NULL;
}
