#include "cli/report.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/escape.h"
#include "base/file.h"

#define PREFIX "sonde: "
#define REPEATED_MOST 4096

/* A hint is one line, or two if the second is a ^ that points into the first. */
static void hint_add(struct buffer *out, const char *hint)
{
	const char *end = strchrnul(hint, '\n');
	bool points = *end && end[1 + strspn(end + 1, " ")] == '^';

	if (points) {
		buffer_add_string(out, "\n  ");
		escape_message(out, (struct bytes){ (const uint8_t *)hint, end - hint });
	}
	buffer_add_string(out, "\n  ");
	escape_message(out, bytes_of(points ? end + 1 : hint));
}

void report_compose(struct buffer *out, const char *message, const char *hint)
{
	buffer_add_string(out, PREFIX);
	escape_message(out, bytes_of(message));
	if (hint)
		hint_add(out, hint);
	buffer_add_char(out, '\n');
}

static void report(const char *message, const char *hint)
{
	AUTO(buffer) struct buffer out = { 0 };

	report_compose(&out, message, hint);
	/* There is nowhere left to report a failure to. */
	error_free(buffer_write(&out, STDERR_FILENO, "standard error"));
}

void report_error(const struct error *error)
{
	report(error->message, error->hint);
}

void report_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = string_vformat(format, arguments);
	va_end(arguments);
	report(message, NULL);
}

struct error *report_divert(struct diversion *ret)
{
	*ret = (struct diversion){ memfd_create("notes", MFD_CLOEXEC),
				   fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0) };
	if (ret->kept >= 0 && ret->standard_error >= 0 && dup2(ret->kept, STDERR_FILENO) >= 0)
		return NULL;

	struct error *error = error_errno("cannot collect the notes");
	fd_cleanup(&ret->kept);
	fd_cleanup(&ret->standard_error);
	return error;
}

struct error *report_collect(struct diversion *diversion, struct buffer *words)
{
	AUTO_CLOSE int kept = diversion->kept;

	dup2(diversion->standard_error, STDERR_FILENO);
	fd_cleanup(&diversion->standard_error);
	words->size = 0;
	return file_read(kept, 0, lseek(kept, 0, SEEK_CUR), words);
}

void report_repeat(struct bytes words, const char *occasion)
{
	AUTO_FREE char *text = string_format("%.*s", (int)MIN(words.size, REPEATED_MOST),
					     words.size ? (const char *)words.data : "");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (!strncmp(line, PREFIX, strlen(PREFIX)))
			report_note("%s, %s", occasion, line + strlen(PREFIX));
}

void report_attribute(struct buffer *out, struct bytes words, const char *subject)
{
	for (size_t i = 0; i < words.size; i++) {
		if ((!i || words.data[i - 1] == '\n') && words.size - i > strlen(PREFIX) &&
		    !memcmp(words.data + i, PREFIX, strlen(PREFIX))) {
			buffer_add_string(out, PREFIX);
			escape_message(out, bytes_of(subject));
			buffer_add_string(out, ": ");
			i += strlen(PREFIX);
		}
		buffer_add(out, words.data + i, 1);
	}
}

void report_obstacle(const char *consequence, struct error *obstacle)
{
	report_note("%s: %s%s%s", consequence, obstacle->message, obstacle->hint ? "; " : "",
		    obstacle->hint ?: "");
	error_free(obstacle);
}
