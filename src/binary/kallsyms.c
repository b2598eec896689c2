/* Lines such as "ffffffffc0a01000 t name\t[module]". They give no sizes. */
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "binary/symbol_table.h"

enum {
	SIZE_LIMIT = 256 << 20,
	CHUNK = 1 << 20,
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

/* /proc gives no size, and a page at most for each read. */
static struct error *text_read(const char *path, struct buffer *text)
{
	AUTO_CLOSE int fd = -1;

	TRY(file_open_regular(AT_FDCWD, path, 0, &fd));
	for (size_t wanted = CHUNK; wanted <= SIZE_LIMIT; wanted += CHUNK) {
		TRY(file_read(fd, (off_t)text->size, CHUNK, text));
		if (text->size < wanted)
			return NULL;
	}
	return error_new("it is larger than the limit of %d MB", SIZE_LIMIT >> 20);
}

/* `text` ends with a NUL at `end`. The name is cut out in place. */
static bool line_parse(char *text, char *end, struct line *ret)
{
	static const uint8_t digits[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	const char *start = text;
	uint64_t address = 0;

	for (; digits[(uint8_t)*text]; text++)
		address = address << 4 | (digits[(uint8_t)*text] - 1);
	if (text == start || text - start > 16 || end - text < 4 || text[0] != ' ' ||
	    text[2] != ' ')
		return false;

	/* Few lines have an owner, and looking for one takes as long as all the rest. */
	char *name = text + 3;
	char *gap = end[-1] == ']' || end[-1] == '\r' ? name + strcspn(name, "\t\r") : end;
	*ret = (struct line){ address, text[1], name, *gap == '\t' ? gap + 1 : "" };
	if (*gap == '\t' && end[-1] == '\r')
		end[-1] = '\0';
	*gap = '\0';
	return true;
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

struct error *symbols_read_kallsyms(const char *path, struct symbols **ret)
{
	AUTO(buffer) struct buffer text = { 0 };
	AUTO(symbols) struct symbols *symbols = symbols_new();
	struct line line, highest = { .owner = "" };

	struct error *error = text_read(path, &text);
	if (error)
		return error_prefix(error, "%s", path);

	symbols_reserve(symbols, text.size / SHORT_LINE);
	buffer_add(&text, "", 1);
	char *at = symbols_keep(symbols, TAKE(text.data)), *end = at + text.size;
	for (char *newline; (newline = memchr(at, '\n', end - at)); at = newline + 1) {
		*newline = '\0';
		if (line_parse(at, newline, &line) && *line.name != '$') /* Arm's marks */
			line_take(symbols, &line, &highest);
	}
	if (!highest.name)
		return error_hint(error_new("%s lists no code", path),
				  "it should be a copy of /proc/kallsyms, or a System.map");
	if (!highest.address)
		return error_hint(error_new("the addresses in %s are hidden", path),
				  "where it was read, 'sonde doctor kernel-symbols' says why");
	last_line_add(symbols, &highest);
	symbols_index(symbols);
	*ret = TAKE(symbols);
	return NULL;
}

/* It follows the name in the text. Without one, the next line does, or the text's own NUL. */
const char *kallsyms_owner(const struct symbol *symbol)
{
	const char *next = symbol->name + strlen(symbol->name) + 1;

	return *next == '[' ? next : "";
}

static bool owner_is_at(const struct symbols *symbols, const char *owner, uint64_t address)
{
	const struct symbol *symbol = symbols_find(symbols, address);

	return symbol && !strcmp(kallsyms_owner(symbol), owner);
}

bool kallsyms_owner_starts_at(const struct symbols *symbols, const char *owner, uint64_t address)
{
	if (owner_is_at(symbols, owner, address - 1))
		return false;
	for (uint64_t offset = 0; offset < PAGE; offset++)
		if (owner_is_at(symbols, owner, address + offset))
			return true;
	return false;
}
