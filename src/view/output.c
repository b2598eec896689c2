#include "view/output.h"

#include <fcntl.h>
#include <signal.h>

#include "base/path.h"

bool terminal_is_screen(int fd)
{
	return isatty(fd) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

bool terminal_takes_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR");

	return terminal_is_screen(fd) && !(refusal && *refusal);
}

struct error *output_open(struct output *output, const char *path)
{
	struct error *error = NULL;

	if (!path)
		*output = (struct output){ .fd = STDERR_FILENO, .name = "standard error" };
	else if (!strcmp(path, "-"))
		*output = (struct output){ .fd = STDOUT_FILENO, .name = "standard output" };
	else if (!(error = path_open_output(path, O_WRONLY | O_TRUNC, true, &output->fd)))
		*output = (struct output){ .fd = output->fd, .name = path, .owns_fd = true };
	if (error)
		return error_prefix(error, "cannot write to %s", path);
	output->colour = terminal_takes_colour(output->fd);
	return NULL;
}

void output_open_paged(struct output *output)
{
	const char *pager = getenv("PERF_PAGER") ?: getenv("PAGER") ?: "less -FRSX 2>/dev/null || cat";

	*output = (struct output){ .fd = STDOUT_FILENO, .name = "standard output" };
	if (!*pager || !isatty(STDOUT_FILENO))
		return;
	output->pager = popen(pager, "we"); /* NOLINT(cert-env33-c): it is the user's own command */
	if (!output->pager)
		return;
	output->fd = fileno(output->pager);
	/* The pager has the terminal until it ends, so sonde must not end first. */
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
}

struct error *output_flush(struct output *output)
{
	return buffer_write(&output->buffer, output->fd, output->name);
}

struct error *output_close(struct output *output)
{
	TRY(output_flush(output));
	if (output->pager)
		pclose(TAKE(output->pager));

	bool owned = output->owns_fd;
	output->owns_fd = false;
	return owned && close(output->fd) ? error_errno("cannot write to %s", output->name) : NULL;
}

void output_cleanup(struct output *output)
{
	if (output->pager)
		pclose(output->pager);
	if (output->owns_fd)
		close(output->fd);
	buffer_cleanup(&output->buffer);
}
