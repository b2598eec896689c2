/* Lines such as "ffffffffc0a01000 t name\t[module]". They give no sizes. */
#include "binary/kallsyms.h"

#include <string.h>

#include "binary/kallsyms_list.h"
#include "binary/symbols_build.h"

enum {
	PAGE = 4096,
	SHORT_LINE = 36,
	LONGEST_FUNCTION = 1 << 20,
};

struct line {
	uint64_t address;
	char type;
	const char *name;
	const char *owner; /* "[module]", or "" for the kernel itself */
};

struct kallsyms {
	struct kallsyms_list list;
	struct symbols **chapters; /* each NULL until it is asked about */
	char *path;
	struct error *warning;
};

/* `text` ends with a NUL at `end`. The name is cut out in place. */
static bool line_parse(char *text, char *end, struct line *ret)
{
	uint64_t address;

	text = kallsyms_address_parse(text, &address);
	if (!text || end - text < 4 || text[0] != ' ' || text[2] != ' ')
		return false;

	/* Few lines have an owner, and looking for one takes as long as all the rest. */
	char *name = text + 3;
	while (end > name && (uint8_t)end[-1] <= ' ')
		*--end = '\0';
	char *gap = end[-1] == ']' ? name + strcspn(name, "\t ") : end;
	const char *owner = gap + strspn(gap, "\t ");
	if (*gap) /* a terminal turns the tab into spaces */
		owner = memmove(gap + 1, owner, end + 1 - owner);
	*ret = (struct line){ address, text[1], name, owner };
	*gap = '\0';
	return gap > name;
}

static bool line_is_code(const struct line *line)
{
	return (line->type == 't' || line->type == 'T' || line->type == 'w' || line->type == 'W') &&
	       (line->name[1] != 'e' || strcmp(line->name, "_etext") != 0);
}

/* At address 0 are the hidden, and offsets into per-CPU data. */
static void line_add(struct symbols *symbols, const struct line *line, uint64_t reach)
{
	if (line->address)
		symbols_add(symbols, (struct symbol){ line->address, reach, line->name },
			    RANK_LABEL);
}

/* Nothing tells where an owner's last function ends. Like perf, allow it the next page. */
static void last_line_add(struct symbols *symbols, const struct line *line)
{
	line_add(symbols, line, 2 * PAGE - line->address % PAGE);
}

/* Each BPF program is an owner by itself. */
static bool owner_continues(const char *owner, const char *earlier)
{
	return *owner ? !strcmp(owner, earlier) && strcmp(owner, "[bpf]") != 0 : !*earlier;
}

/*
 * A module's lines come together but in no order, so the highest so far is held back.
 * Data has no reach, and only ends the code before it.
 */
static void line_take(struct symbols *symbols, const struct line *line, struct line *highest)
{
	if (!line_is_code(line)) {
		line_add(symbols, line, 0);
	} else if (!owner_continues(line->owner, highest->owner)) {
		last_line_add(symbols, highest);
		*highest = *line;
	} else if (line->address >= highest->address) {
		line_add(symbols, highest, LONGEST_FUNCTION);
		*highest = *line;
	} else {
		line_add(symbols, line, LONGEST_FUNCTION);
	}
}

/* Returns the highest line of code. A chapter that cannot be read has no symbols. */
static struct line chapter_parse(struct kallsyms *kallsyms, size_t index)
{
	const struct kallsyms_chapter *next = &kallsyms->list.chapters.items[index + 1];
	struct symbols *symbols = kallsyms->chapters[index] = symbols_new();
	struct line line, highest = { .owner = "" };
	struct buffer text = { 0 };
	AUTO(error) struct error *error = kallsyms_list_read(&kallsyms->list, index, &text);
	char *end = symbols_keep(symbols, text.data) + text.size;

	if (error) {
		kallsyms->warning =
			kallsyms->warning ?: error_prefix(TAKE(error), "%s", kallsyms->path);
		return highest;
	}
	symbols_reserve(symbols, text.size / SHORT_LINE);
	for (char *at = text.data, *newline; (newline = memchr(at, '\n', end - at));
	     at = newline + 1) {
		*newline = '\0';
		if (line_parse(at, newline, &line) && *line.name != '$') /* Arm's marks */
			line_take(symbols, &line, &highest);
	}
	if (index + 1 == kallsyms->list.chapters.count)
		last_line_add(symbols, &highest);
	else
		line_add(symbols, &highest, MIN(next->address - highest.address, LONGEST_FUNCTION));
	symbols_index(symbols);
	return highest;
}

static const struct symbols *chapter_symbols(struct kallsyms *kallsyms, size_t index)
{
	if (!kallsyms->chapters[index])
		chapter_parse(kallsyms, index);
	return kallsyms->chapters[index];
}

struct error *kallsyms_read(const char *path, struct kallsyms **ret)
{
	AUTO(kallsyms) struct kallsyms *kallsyms = NEW(struct kallsyms);
	struct error *error = kallsyms_list_open(&kallsyms->list, path);

	if (error)
		return error_prefix(error, "%s", path);
	kallsyms->path = string_format("%s", path);
	kallsyms->chapters = memory_new(kallsyms->list.chapters.count, sizeof(struct symbols *));
	if (kallsyms->list.chapters.count == 1) {
		struct line highest = chapter_parse(kallsyms, 0);
		if (kallsyms->warning)
			return TAKE(kallsyms->warning);
		if (!highest.name)
			return error_hint(error_new("%s lists no code", path),
					  "it should be a copy of /proc/kallsyms, or a System.map");
		if (!highest.address)
			return error_hint(
				error_new("the addresses in %s are hidden", path),
				"where it was read, 'sonde doctor kernel-symbols' says why");
	}
	*ret = TAKE(kallsyms);
	return NULL;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	for (size_t i = 0; kallsyms->chapters && i < kallsyms->list.chapters.count; i++)
		symbols_cleanup(&kallsyms->chapters[i]);
	free(kallsyms->chapters);
	kallsyms_list_cleanup(&kallsyms->list);
	error_free(kallsyms->warning);
	free(kallsyms->path);
	free(kallsyms);
}

/* It follows the name in the text. Without one, the next line does, or the text's own NUL. */
static bool symbol_is_of(const struct symbol *symbol, const char *owner)
{
	const char *next = symbol->name + strlen(symbol->name) + 1;

	return *next == '[' ? !strcmp(next, owner) : !*owner;
}

const struct symbol *kallsyms_find(struct kallsyms *kallsyms, const char *owner, uint64_t address)
{
	const struct kallsyms_list *list = &kallsyms->list;
	const struct kallsyms_chapter *chapters = list->chapters.items;
	size_t at = *owner ? list->chapters.count - 1 : 0;

	for (size_t count = list->chapters.count - at; count > 1; count -= count / 2)
		at += chapters[at + count / 2].address <= address ? count / 2 : 0;

	const struct symbol *symbol = symbols_find(chapter_symbols(kallsyms, at), address);
	if (!symbol && !kallsyms->warning && list->doubt_start && address >= list->doubt_start)
		kallsyms->warning = error_hint(
			error_new("the last line of %s has no newline, so it may be cut short",
				  kallsyms->path),
			"if it is whole, add one; or else copy the list again");
	return symbol && symbol_is_of(symbol, owner) ? symbol : NULL;
}

const struct error *kallsyms_warning(const struct kallsyms *kallsyms)
{
	return kallsyms->warning;
}

const struct symbol *kallsyms_named(struct kallsyms *kallsyms, const char *name)
{
	const struct symbol *symbol = NULL;

	for (size_t i = 0; !symbol && i < kallsyms->list.chapters.count; i++)
		symbol = symbols_named(chapter_symbols(kallsyms, i), name);
	return symbol;
}

bool kallsyms_owner_starts_at(struct kallsyms *kallsyms, const char *owner, uint64_t address)
{
	if (kallsyms_find(kallsyms, owner, address - 1))
		return false;
	for (uint64_t offset = 0; offset < PAGE; offset++)
		if (kallsyms_find(kallsyms, owner, address + offset))
			return true;
	return false;
}
