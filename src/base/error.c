#undef __clang_analyzer__ /* so that these names are not macros */
#include "base/error.h"

#include <errno.h>
#include <string.h>

/* The text that the calling function's own variable arguments make. */
#define FORMATTED(format)                                         \
	({                                                        \
		va_list arguments_;                               \
		va_start(arguments_, format);                     \
		char *text_ = string_vformat(format, arguments_); \
		va_end(arguments_);                               \
		text_;                                            \
	})

static struct error *error_make(char *message, int cause)
{
	struct error *error = NEW(struct error);

	*error = (struct error){ .message = message, .cause = cause, .status = STATUS_FAILURE };
	return error;
}

struct error *error_new(const char *format, ...)
{
	return error_make(FORMATTED(format), 0);
}

struct error *error_errno(const char *format, ...)
{
	int cause = errno;
	AUTO_FREE char *what = FORMATTED(format);

	return error_make(string_format("%s: %s", what, strerror(cause)), cause);
}

struct error *error_copy(const struct error *error)
{
	struct error *copy = NEW(struct error);

	*copy = *error;
	copy->message = string_format("%s", error->message);
	copy->hint = error->hint ? string_format("%s", error->hint) : NULL;
	return copy;
}

struct error *error_hint(struct error *error, const char *format, ...)
{
	free(error->hint);
	error->hint = FORMATTED(format);
	return error;
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
	AUTO_FREE char *prefix = FORMATTED(format);
	AUTO_FREE char *message = error->message;

	error->message = string_format("%s: %s", prefix, message);
	return error;
}

struct error *error_status(struct error *error, int status)
{
	error->status = status;
	return error;
}

void error_free(struct error *error)
{
	if (!error)
		return;
	free(error->message);
	free(error->hint);
	free(error);
}
