/* Where counts are printed, and under what heading. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <time.h>

#include "base/parse.h"
#include "base/path.h"
#include "cmd/stat.h"
#include "datafile/reader.h"
#include "view/text.h"

static struct error *printing_check(const struct stat_printing *printing)
{
	const char *separator = printing->style.separator;

	if (separator && printing->style.json)
		return error_new("-x and -j each choose the layout: give one");
	if (separator && !*separator)
		return error_new("-x needs something to put between the fields");
	if (printing->path && printing->log_fd)
		return error_new("-o and --log-fd each say where to print: give one");
	if (printing->appends && !printing->path && !printing->log_fd)
		return error_new("--append needs -o or --log-fd");
	return NULL;
}

static struct error *log_open(const struct stat_printing *printing, struct output *output)
{
	uint64_t number;
	struct error *error = parse_integer(printing->log_fd, 0, INT_MAX, &number);

	if (error)
		return error_status(error_prefix(error, "--log-fd"), STATUS_USAGE);

	int flags = fcntl((int)number, F_GETFL);
	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return error_new("--log-fd: fd %s is not open for writing", printing->log_fd);
	if (printing->appends)
		fcntl((int)number, F_SETFL, flags | O_APPEND);
	*output = (struct output){ .fd = (int)number, .name = "the fd of --log-fd" };
	return NULL;
}

/* What the file holds is only lost at stat_output_begin(), when there is something to count. */
static struct error *file_open(const struct stat_printing *printing, struct output *output)
{
	int fd = -1;

	TRY(reader_protect(printing->path));

	struct error *error = path_open_output(printing->path, O_WRONLY | O_APPEND, false, &fd);

	if (error)
		return error_prefix(error, "cannot write to %s", printing->path);
	*output = (struct output){ .fd = fd, .name = printing->path, .owns_fd = true };
	return NULL;
}

struct error *stat_output_open(struct stat_printing *printing, struct output *output)
{
	struct error *error = printing_check(printing);

	if (error)
		return error_status(error, STATUS_USAGE);
	if (printing->style.separator && !strcmp(printing->style.separator, "\\t"))
		printing->style.separator = "\t";
	if (printing->groups_digits && stat_style_is_text(&printing->style))
		setlocale(LC_NUMERIC, "");
	if (printing->log_fd)
		return log_open(printing, output);
	if (printing->path && strcmp(printing->path, "-") != 0)
		return file_open(printing, output);
	return output_open(output, NULL);
}

/* JSON has no comments, so it goes without the date. */
void stat_output_begin(const struct stat_printing *printing, struct output *output)
{
	char date[32];

	if (!output->owns_fd)
		return;
	if (!printing->appends && ftruncate(output->fd, 0))
		errno = 0; /* it is a pipe or a device */
	if (!printing->style.json)
		buffer_printf(&output->buffer, "# started on %s\n",
			      ctime_r(&(time_t){ time(NULL) }, date));
}

char *stat_subject(const struct target *target, char **command)
{
	AUTO(buffer) struct buffer text = { 0 };

	if (target->cpus.count)
		text_add_ids(&text, "'CPU(s) ", &target->cpus);
	else if (target->everyone)
		buffer_add_string(&text, "'system wide");
	text_add_ids(&text, "process id '", &target->pids);
	text_add_ids(&text, target->pids.count ? "' and thread id '" : "thread id '",
		     &target->tids);
	for (char **word = text.size ? NULL : command; word && *word; word++)
		buffer_printf(&text, "%c%s", word == command ? '\'' : ' ', *word);
	return string_format("%.*s'", (int)text.size, text.data);
}
