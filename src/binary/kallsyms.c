/* Lines such as "ffffffffc0a01000 t name\t[module]". They give no sizes. */
#include <string.h>

#include "base/buffer.h"
#include "binary/elf_file.h"
#include "binary/symbol_table.h"

enum {
	SIZE_LIMIT = 256 << 20,
	CHUNK = 1 << 16,
	PAGE = 4096,
};

struct line {
	uint64_t address;
	char type;
	const char *name;
};

static struct error *text_read(const char *path, struct buffer *text)
{
	AUTO_CLOSE int fd = -1;

	TRY(regular_file_open(path, &fd));
	while (text->size < SIZE_LIMIT) {
		ssize_t count = read(fd, buffer_reserve(text, CHUNK), CHUNK);
		if (count <= 0)
			return count ? error_errno("cannot read %s", path) : NULL;
		text->size += count;
	}
	return error_new("%s is too long to be a kallsyms: the limit is %d MB", path,
			 SIZE_LIMIT >> 20);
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
	*ret = (struct line){ address, text[1], text + 3 };
	text[3 + strcspn(text + 3, "\t\r")] = '\0';
	return true;
}

static bool line_is_code(const struct line *line)
{
	return line->type == 't' || line->type == 'T' || line->type == 'w' || line->type == 'W';
}

/*
 * The kernel's own code is listed whole and in order, so each symbol reaches the next. What is
 * loaded later has gaps, where code may have been that is gone now.
 */
static uint64_t line_reach(const struct line *line, const struct line *next)
{
	static const uint64_t longest_function = 1 << 20;

	if (next && next->address - line->address < longest_function)
		return longest_function;
	return 2 * PAGE - line->address % PAGE;
}

struct error *symbols_read_kallsyms(const char *path, struct symbols **ret)
{
	AUTO(buffer) struct buffer text = { 0 };
	AUTO(symbols) struct symbols *symbols = symbols_new();
	struct line line, last = { 0 };
	bool has_code = false, has_addresses = false;

	TRY(text_read(path, &text));
	char *at = symbols_keep(symbols, TAKE(text.data)), *end = at + text.size;
	for (char *newline; (newline = memchr(at, '\n', end - at)); at = newline + 1) {
		*newline = '\0';
		if (!line_parse(at, newline, &line) || *line.name == '$')
			continue;
		if (last.address)
			symbols_add(
				symbols,
				(struct symbol){ last.address,
						 line_is_code(&last) ? line_reach(&last, &line) : 0,
						 last.name },
				RANK_LABEL);
		last = line;
		has_code |= line_is_code(&line);
		has_addresses |= line_is_code(&line) && line.address;
	}
	if (last.address && line_is_code(&last))
		symbols_add(symbols,
			    (struct symbol){ last.address, line_reach(&last, NULL), last.name },
			    RANK_LABEL);
	if (!has_code)
		return error_hint(error_new("%s lists no code", path),
				  "it should be a copy of /proc/kallsyms, or a System.map");
	if (!has_addresses)
		return error_hint(error_new("the addresses in %s are hidden", path),
				  "read it as root, or with kernel.kptr_restrict at 0");
	symbols_index(symbols);
	*ret = TAKE(symbols);
	return NULL;
}
