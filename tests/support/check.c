#include "support/check.h"

const char *text_take(struct buffer *buffer)
{
	buffer_add_char(buffer, '\0');
	buffer->size = 0;
	return buffer->data;
}

bool text_is_printable(const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] < ' ' || text[i] > '~')
			return false;
	return true;
}

bool error_describe(struct buffer *out, struct error *error)
{
	if (!error)
		return false;
	buffer_add_string(out, error->message);
	if (error->hint)
		buffer_printf(out, " [%s]", error->hint);
	error_free(error);
	return true;
}

void text_assert(const char *file, int line, struct buffer *buffer, const char *expected,
		 const char *format, ...)
{
	size_t size = buffer->size;
	const char *actual = text_take(buffer);
	va_list arguments;

	if (size == strlen(expected) && !strcmp(actual, expected))
		return;
	va_start(arguments, format);
	AUTO_FREE char *name = string_vformat(format, arguments);
	va_end(arguments);
	cr_assert_fail("%s:%d: %s\nexpected: %s\nactual:   %s", file, line, name, expected, actual);
}

void success_assert(const char *file, int line, struct error *error)
{
	cr_assert_null(error, "%s:%d: %s", file, line, error->message);
}
