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

static void digits_write(char *text, size_t count, uint64_t number)
{
	for (; count; number /= 10)
		text[--count] = (char)('0' + number % 10);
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
