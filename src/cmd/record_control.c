#include "cmd/record_control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/parse.h"
#include "base/path.h"
#include "cli/report.h"

struct error *control_parse(const char *text, struct control_spec *ret)
{
	const char *colon = strchr(text, ':');
	bool is_fd = !strncmp(text, "fd:", 3);

	if ((!is_fd && strncmp(text, "fifo:", 5) != 0) || !colon[1] || colon[1] == ',')
		return error_new("'%s' is not fd:IN[,ACK] or fifo:IN[,ACK]", text);
	*ret = (struct control_spec){ is_fd ? CONTROL_FD : CONTROL_FIFO, colon + 1 };
	return NULL;
}

static struct error *fd_take(const char *name, int wrong_way, int *ret)
{
	uint64_t number;

	TRY(parse_integer(name, 0, INT_MAX, &number));
	*ret = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	if (*ret < 0 || fcntl((int)number, F_GETFD) & FD_CLOEXEC) /* then it is sonde's own */
		return error_new("fd %s is not open", name);
	if ((fcntl(*ret, F_GETFL) & O_ACCMODE) == wrong_way)
		return error_new("fd %s is not open for %s", name,
				 wrong_way == O_WRONLY ? "reading" : "writing");
	return NULL;
}

/* Open both ways, it waits for nobody, and does not end when a writer leaves. */
static struct error *fifo_open(const char *path, int *ret)
{
	struct stat file;

	if (stat(path, &file) || !S_ISFIFO(file.st_mode))
		return error_hint(error_new("%s is not a FIFO", path), "make it with mkfifo");

	AUTO(path_end) struct path_end end = { -1 };
	struct error *error = path_follow(AT_FDCWD, path, PATH_WRITES, &end)
				      ?: path_end_open(&end, O_RDWR | O_NONBLOCK, 0, ret);
	if (!error && (fstat(*ret, &file) || !S_ISFIFO(file.st_mode)))
		error = error_new("it is no longer a FIFO");
	return error ? error_prefix(error, "cannot open %s", path) : NULL;
}

struct error *control_open(struct control *control, struct control_spec spec)
{
	if (!spec.kind)
		return NULL;

	AUTO_FREE char *copy = string_format("%s", spec.ends);
	char *second = copy, *first = strsep(&second, ",");
	bool is_fd = spec.kind == CONTROL_FD;
	struct error *error = is_fd ? fd_take(first, O_WRONLY, &control->commands)
				    : fifo_open(first, &control->commands);
	if (!error && second)
		error = is_fd ? fd_take(second, O_RDONLY, &control->answers)
			      : fifo_open(second, &control->answers);
	return error ? error_prefix(error, "--control") : NULL;
}

void control_cleanup(struct control *control)
{
	fd_cleanup(&control->commands);
	fd_cleanup(&control->answers);
}

/* `name` is an event's, or NULL for all. Marks of user space that sonde added need not be given. */
static void events_enable(const struct control *control, const char *name, bool on)
{
	bool found = false;

	if (!name) {
		control->enable(control->context, NULL, on);
		return;
	}
	VECTOR_EACH(event, control->events) {
		const char *whole = (*event)->name;
		if (strncmp(whole, name, strlen(name)) != 0)
			continue;
		if (!whole[strlen(name)] || !strcmp(whole + strlen(name), ":u")) {
			control->enable(control->context, *event, on);
			found = true;
		}
	}
	if (!found)
		report_note("--control: there is no event '%s'", name);
}

static void command_obey(struct control *control, char *line)
{
	const char *verb = strsep(&line, " ");

	if (control->verbose)
		report_note("--control: %s%s%s", verb, line ? " " : "", line ?: "");
	if (!strcmp(verb, "enable") || !strcmp(verb, "disable"))
		events_enable(control, line && *line ? line : NULL, *verb == 'e');
	else if (!strcmp(verb, "snapshot") && control->snapshot)
		control->snapshot(control->context);
	else if (!strcmp(verb, "snapshot"))
		report_note(
			"--control: a snapshot needs a hardware trace that is recorded with -S");
	else if (!strcmp(verb, "stop"))
		control->wants_stop = true;
	else if (strcmp(verb, "ping") != 0)
		report_note("--control: '%s' is not enable, disable, snapshot, stop or ping", verb);
	/* perf sends the NUL too, and its clients read five bytes. */
	if (control->answers >= 0 && write(control->answers, "ack\n", sizeof "ack\n") < 0)
		fd_cleanup(&control->answers);
}

/* A command ends with a newline, a NUL, or the write that brought it. */
void control_serve(struct control *control)
{
	char text[(64 << 10) + 1]; /* all that a pipe holds */
	ssize_t size = read(control->commands, text, sizeof text - 1);

	if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
		fd_cleanup(&control->commands);
	text[MAX(size, 0)] = '\0';
	for (char *line = text, *end; line < text + size; line = end + 1) {
		end = line + strcspn(line, "\r\n");
		*end = '\0';
		if (*line)
			command_obey(control, line);
	}
}
