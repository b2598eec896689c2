#include "base/buffer.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

void buffer_grow(struct buffer *buffer, size_t more)
{
	buffer->capacity = (buffer->size + more) * 2 + 256;
	buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
}

void buffer_cleanup(struct buffer *buffer)
{
	free(buffer->data);
}

static size_t digit_count(uint64_t number)
{
	size_t count = 1;

	for (uint64_t limit = 10; count < 20 && number >= limit; limit *= 10)
		count++;
	return count;
}

ALWAYS_INLINE void digits_write(char *text, size_t count, uint64_t number)
{
#define PAIRS(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
	static const char pairs[] = PAIRS("0") PAIRS("1") PAIRS("2") PAIRS("3") PAIRS("4")
		PAIRS("5") PAIRS("6") PAIRS("7") PAIRS("8") PAIRS("9");

	for (; count >= 2; number /= 100)
		memcpy(text + (count -= 2), pairs + number % 100 * 2, 2);
	if (count)
		*text = (char)('0' + number % 10);
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t number)
{
	size_t count = digit_count(number);

	digits_write(buffer_reserve(buffer, count), count, number);
	buffer->size += count;
}

void buffer_add_signed(struct buffer *buffer, int64_t number)
{
	if (number < 0)
		buffer_add_char(buffer, '-');
	buffer_add_unsigned(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void buffer_add_hex(struct buffer *buffer, uint64_t number)
{
	if (!number) {
		buffer_add_char(buffer, '0');
		return;
	}
	size_t count = (67 - __builtin_clzll(number)) / 4;
	buffer_add_string(buffer, "0x");
	char *text = buffer_reserve(buffer, count);
	buffer->size += count;
	for (; count; number >>= 4)
		text[--count] = "0123456789abcdef"[number & 15];
}

void buffer_add_octal(struct buffer *buffer, uint64_t number)
{
	size_t count = 1 + (66 - __builtin_clzll(number | 077)) / 3;
	char *text = buffer_reserve(buffer, count);

	buffer->size += count;
	for (; count; number >>= 3)
		text[--count] = (char)('0' + (number & 7));
}

void buffer_add_milliseconds(struct buffer *buffer, uint64_t nanoseconds, size_t width)
{
	uint64_t microseconds = nanoseconds / 1000 + (nanoseconds % 1000 >= 500);
	size_t whole = digit_count(microseconds / 1000);

	if (whole + 4 < width)
		buffer_add_spaces(buffer, width - whole - 4);
	char *text = buffer_reserve(buffer, whole + 4);
	digits_write(text, whole, microseconds / 1000);
	text[whole] = '.';
	digits_write(text + whole + 1, 3, microseconds % 1000);
	buffer->size += whole + 4;
}

void buffer_add_decimal(struct buffer *buffer, uint64_t number, unsigned places)
{
	uint64_t unit = 1;

	for (; places && number % 10 == 0; places--)
		number /= 10;
	for (unsigned i = 0; i < places; i++)
		unit *= 10;
	buffer_add_unsigned(buffer, number / unit);
	if (!places)
		return;
	buffer_add_char(buffer, '.');
	digits_write(buffer_reserve(buffer, places), places, number % unit);
	buffer->size += places;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);

	va_start(arguments, format);
	vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, arguments);
	va_end(arguments);
	buffer->size += length;
}

struct error *buffer_write(struct buffer *buffer, int fd, const char *name)
{
	size_t size = buffer->size;

	buffer->size = 0;
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, buffer->data + done, size - done);
		if (count >= 0)
			done += count;
		else if (errno == EAGAIN) /* the traced command shares the file, and its flags */
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return error_errno("cannot write to %s", name);
	}
	return NULL;
}
