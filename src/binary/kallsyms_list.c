#include "binary/kallsyms_list.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/parse.h"

enum {
	SIZE_LIMIT = 256 << 20,
	CHUNK = 1 << 20,
	CHAPTER = 4096, /* bytes of text */
	GLANCE = 256,	/* which nearly always holds a line's end and two whole lines */
	FEWEST_CHAPTERS = 16,
};

char *kallsyms_address_parse(char *text, uint64_t *ret)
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

/* /proc gives no size, and a page at most for each read. */
static struct error *whole_read(struct kallsyms_list *list)
{
	AUTO_CLOSE int fd = list->fd;

	list->fd = -1;
	for (size_t wanted = 0; list->size == wanted && wanted <= SIZE_LIMIT; wanted += CHUNK) {
		TRY(file_read(fd, (off_t)list->size, CHUNK, &list->whole));
		list->size = list->whole.size;
	}
	return NULL;
}

/* Replaces what `out` held, and puts a NUL after it. */
static struct error *text_get(const struct kallsyms_list *list, size_t start, size_t size,
			      struct buffer *out)
{
	size = MIN(size, list->size - start);
	out->size = 0;
	buffer_reserve(out, size + 2);
	if (list->fd < 0)
		buffer_add(out, list->whole.data + start, size);
	else
		TRY(file_read(list->fd, (off_t)start, size, out));
	out->data[out->size] = '\0';
	return NULL;
}

/* NULL unless this is a whole line of the kernel's own. */
static char *own_line_skip(char *text, const char *end, uint64_t *ret_address)
{
	char *newline = text < end ? memchr(text, '\n', end - text) : NULL;

	return newline && kallsyms_address_parse(text, ret_address) &&
			       !memchr(text, '[', newline - text)
		       ? newline + 1
		       : NULL;
}

/* The first line after a whole one that it is no alias of; or none. */
static struct kallsyms_chapter chapter_find(const struct buffer *text, size_t start)
{
	const char *end = text->data + text->size;
	char *newline = memchr(text->data, '\n', text->size);
	uint64_t before, address;
	char *at = newline ? own_line_skip(newline + 1, end, &before) : NULL;

	for (char *next; at && (next = own_line_skip(at, end, &address)); at = next)
		if (address != before)
			return (struct kallsyms_chapter){ address > before ? address : 0,
							  start + (at - text->data) };
	return (struct kallsyms_chapter){ 0 };
}

/* It leaves the last chapter enough lines for unended_line_drop(). */
static struct error *chapter_seek(const struct kallsyms_list *list, size_t start,
				  struct buffer *glance, struct kallsyms_chapter *ret)
{
	*ret = (struct kallsyms_chapter){ 0 };
	for (size_t size = GLANCE; !ret->start && size <= CHAPTER; size *= 4) {
		if (start + size + CHAPTER > list->size)
			break;
		TRY(text_get(list, start, size, glance));
		*ret = chapter_find(glance, start);
	}
	return NULL;
}

static struct error *chapters_divide(struct kallsyms_list *list)
{
	AUTO(buffer) struct buffer glance = { 0 };

	TRY(text_get(list, 0, CHAPTER, &glance));

	char *first = bom_skip(glance.data);
	struct kallsyms_chapter chapter = { .start = first - glance.data };
	bool is_sorted = own_line_skip(first, glance.data + glance.size, &chapter.address);
	do {
		uint64_t before = chapter.address;
		*VECTOR_ADD(&list->chapters) = chapter;
		TRY(chapter_seek(list, chapter.start + CHAPTER, &glance, &chapter));
		is_sorted &= !chapter.start || chapter.address > before;
	} while (is_sorted && chapter.start);
	if (!is_sorted || list->chapters.count < FEWEST_CHAPTERS)
		list->chapters.count = 1;
	return NULL;
}

struct error *kallsyms_list_open(struct kallsyms_list *list, const char *path)
{
	struct stat file;

	*list = (struct kallsyms_list){ .fd = -1 };
	TRY(file_open_regular(AT_FDCWD, path, 0, &list->fd));
	list->size = fstat(list->fd, &file) ? 0 : file.st_size;
	if (!list->size)
		TRY(whole_read(list));
	if (list->size >= SIZE_LIMIT)
		return error_new("it is larger than the limit of %d MB", SIZE_LIMIT >> 20);
	return chapters_divide(list);
}

void kallsyms_list_cleanup(struct kallsyms_list *list)
{
	free(list->chapters.items);
	buffer_cleanup(&list->whole);
	fd_cleanup(&list->fd);
}

/* If the first line ends as on an old Mac, they all do. */
static void line_ends_mend(struct buffer *text)
{
	char *end = text->data + text->size,
	     *at = memchr(text->data, '\r', MIN(text->size, CHAPTER));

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

	const char *digits_end = kallsyms_address_parse(text->data + start, &address);
	if (!digits_end)
		return 0;
	text->size = start;
	if (!*digits_end) {
		if (!kallsyms_address_parse(text->data + last_line_find(text), &address) ||
		    !address)
			return 0;
		address++;
	}
	buffer_printf(text, "%" PRIx64 " ? ?", address);
	return address;
}

/* The file may have been written again since it was divided, and would then give wrong names. */
static bool chapter_is_intact(const struct kallsyms_chapter *chapter, size_t size,
			      const struct buffer *text)
{
	uint64_t address = 0;

	kallsyms_address_parse(text->data, &address);
	return text->size == size && (!chapter->address || address == chapter->address);
}

struct error *kallsyms_list_read(struct kallsyms_list *list, size_t chapter, struct buffer *out)
{
	const struct kallsyms_chapter *wanted = &list->chapters.items[chapter];
	bool is_last = chapter + 1 == list->chapters.count;
	size_t size = (is_last ? list->size : wanted[1].start) - wanted->start;

	TRY(text_get(list, wanted->start, size, out));
	if (!chapter_is_intact(wanted, size, out))
		return error_new("it changed while it was being read");
	if (!is_last)
		return NULL;
	line_ends_mend(out);
	list->doubt_start = unended_line_drop(out);
	buffer_add_char(out, '\n');
	*buffer_reserve(out, 1) = '\0';
	return NULL;
}
