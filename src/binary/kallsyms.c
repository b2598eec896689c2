/* Lines such as "ffffffffc0a01000 t name\t[module]". They give no sizes. */
#include "binary/kallsyms.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/parse.h"
#include "base/vector.h"
#include "binary/symbols_build.h"

enum {
	SIZE_LIMIT = 256 << 20,
	CHUNK = 1 << 20,
	PAGE = 4096,
	SHORT_LINE = 36,
	CHAPTER = 4096, /* bytes of text */
	FEWEST_CHAPTERS = 16,
	LONGEST_FUNCTION = 1 << 20,
};

struct line {
	uint64_t address;
	char type;
	const char *name;
	const char *owner; /* "[module]", or "" for the kernel itself */
};

/* Lines that are parsed together. The last has whatever follows the kernel's own. */
struct chapter {
	uint64_t address; /* of its first line */
	char *text;
	struct symbols *symbols; /* NULL until it is asked about */
};

struct kallsyms {
	struct buffer text;
	VECTOR(struct chapter) chapters;
	char *path;
	uint64_t doubt_start; /* of what an unended last line may have named; or 0 */
	struct error *warning;
};

/* /proc gives no size, and a page at most for each read. */
static struct error *text_read(const char *path, struct buffer *text)
{
	AUTO_CLOSE int fd = -1;
	struct stat file;

	TRY(file_open_regular(AT_FDCWD, path, 0, &fd));
	buffer_reserve(text, (fstat(fd, &file) ? 0 : MIN(file.st_size, SIZE_LIMIT)) + CHUNK);
	for (size_t wanted = CHUNK; wanted <= SIZE_LIMIT; wanted += CHUNK) {
		TRY(file_read(fd, (off_t)text->size, CHUNK, text));
		if (text->size < wanted)
			return NULL;
	}
	return error_new("it is larger than the limit of %d MB", SIZE_LIMIT >> 20);
}

/* Returns where its digits end, or NULL if there is none. */
static char *address_parse(char *text, uint64_t *ret)
{
	static const uint8_t digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
		12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	const char *start = text += text[0] == '0' && text[1] == 'x' ? 2 : 0;
	uint64_t address = 0;

	for (; digits[(uint8_t)*text]; text++)
		address = address << 4 | (digits[(uint8_t)*text] - 1);
	*ret = address;
	return text == start || text - start > 16 ? NULL : text;
}

/* `text` ends with a NUL at `end`. The name is cut out in place. */
static bool line_parse(char *text, char *end, struct line *ret)
{
	uint64_t address;

	text = address_parse(text, &address);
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

/* Returns the highest line of code. */
static struct line chapter_parse(struct kallsyms *kallsyms, struct chapter *chapter)
{
	bool is_last = chapter == kallsyms->chapters.items + kallsyms->chapters.count - 1;
	char *end = is_last ? kallsyms->text.data + kallsyms->text.size : chapter[1].text;
	struct symbols *symbols = chapter->symbols = symbols_new();
	struct line line, highest = { .owner = "" };

	symbols_reserve(symbols, (end - chapter->text) / SHORT_LINE);
	for (char *at = chapter->text, *newline; (newline = memchr(at, '\n', end - at));
	     at = newline + 1) {
		*newline = '\0';
		if (line_parse(at, newline, &line) && *line.name != '$') /* Arm's marks */
			line_take(symbols, &line, &highest);
	}
	if (is_last)
		last_line_add(symbols, &highest);
	else
		line_add(symbols, &highest,
			 MIN(chapter[1].address - highest.address, LONGEST_FUNCTION));
	symbols_index(symbols);
	return highest;
}

static const struct symbols *chapter_symbols(struct kallsyms *kallsyms, size_t index)
{
	struct chapter *chapter = &kallsyms->chapters.items[index];

	if (!chapter->symbols)
		chapter_parse(kallsyms, chapter);
	return chapter->symbols;
}

/* NULL unless this is a whole line of the kernel's own. */
static char *own_line_skip(char *text, const char *end, uint64_t *ret_address)
{
	char *newline = text < end ? memchr(text, '\n', end - text) : NULL;

	return newline && address_parse(text, ret_address) && !memchr(text, '[', newline - text)
		       ? newline + 1
		       : NULL;
}

/* The first line from `at` on that is no alias of the one before; or none. */
static struct chapter chapter_seek(char *at, const char *end)
{
	char *newline = at < end ? memchr(at, '\n', end - at) : NULL;
	uint64_t before, address;

	at = newline ? own_line_skip(newline + 1, end, &before) : NULL;
	for (char *next; at && (next = own_line_skip(at, end, &address)); at = next)
		if (address != before)
			return (struct chapter){ address > before ? address : 0, at };
	return (struct chapter){ 0 };
}

/* The kernel lists its own symbols first, by address. Any other list is one chapter. */
static void chapters_divide(struct kallsyms *kallsyms)
{
	const char *end = kallsyms->text.data + kallsyms->text.size;
	struct chapter chapter = { .text = bom_skip(kallsyms->text.data) };
	bool is_sorted = own_line_skip(chapter.text, end, &chapter.address);

	do {
		uint64_t before = chapter.address;
		*VECTOR_ADD(&kallsyms->chapters) = chapter;
		chapter = chapter_seek(chapter.text + CHAPTER, end);
		is_sorted &= !chapter.text || chapter.address > before;
	} while (is_sorted && chapter.text);
	if (!is_sorted || kallsyms->chapters.count < FEWEST_CHAPTERS)
		kallsyms->chapters.count = 1;
}

/* If the first line ends as on an old Mac, they all do. */
static void line_ends_mend(struct buffer *text)
{
	char *end = text->data + text->size, *at = memchr(text->data, '\r', MIN(text->size, PAGE));

	if (!at || (at + 1 < end && at[1] == '\n') || memchr(text->data, '\n', at - text->data))
		return;
	for (; at; at = memchr(at, '\r', end - at))
		*at = '\n';
}

/* Where the last line that is not blank starts. */
static size_t last_line_find(const struct buffer *text)
{
	size_t size = text->size;

	while (size && (uint8_t)text->data[size - 1] <= ' ')
		size--;

	const char *newline = memrchr(text->data, '\n', size);
	return newline ? newline + 1 - text->data : 0;
}

/*
 * Without its newline, the last line may have been cut short. It gives way to one that only ends
 * the code before it: at once, if its very address is in doubt. Returns where that is, or 0.
 */
static uint64_t unended_line_drop(struct buffer *text)
{
	size_t start = last_line_find(text);
	uint64_t address = 0;

	*buffer_reserve(text, 1) = '\0';
	if (!text->size || strpbrk(text->data + start, "]\r\n"))
		return 0;

	const char *digits_end = address_parse(text->data + start, &address);
	if (!digits_end)
		return 0;
	text->size = start;
	if (!*digits_end) {
		if (!address_parse(text->data + last_line_find(text), &address) || !address)
			return 0;
		address++;
	}
	buffer_printf(text, "%" PRIx64 " ? ?", address);
	return address;
}

struct error *kallsyms_read(const char *path, struct kallsyms **ret)
{
	AUTO(kallsyms) struct kallsyms *kallsyms = NEW(struct kallsyms);
	struct error *error = text_read(path, &kallsyms->text);

	if (error)
		return error_prefix(error, "%s", path);
	kallsyms->path = string_format("%s", path);
	line_ends_mend(&kallsyms->text);
	kallsyms->doubt_start = unended_line_drop(&kallsyms->text);
	buffer_add(&kallsyms->text, "\n", 2);
	chapters_divide(kallsyms);
	if (kallsyms->chapters.count == 1) {
		struct line highest = chapter_parse(kallsyms, kallsyms->chapters.items);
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
	VECTOR_EACH(chapter, &kallsyms->chapters)
		symbols_cleanup(&chapter->symbols);
	free(kallsyms->chapters.items);
	buffer_cleanup(&kallsyms->text);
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
	const struct chapter *chapters = kallsyms->chapters.items;
	size_t at = *owner ? kallsyms->chapters.count - 1 : 0;

	for (size_t count = kallsyms->chapters.count - at; count > 1; count -= count / 2)
		at += chapters[at + count / 2].address <= address ? count / 2 : 0;

	const struct symbol *symbol = symbols_find(chapter_symbols(kallsyms, at), address);
	if (!symbol && !kallsyms->warning && kallsyms->doubt_start &&
	    address >= kallsyms->doubt_start)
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

	for (size_t i = 0; !symbol && i < kallsyms->chapters.count; i++)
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
