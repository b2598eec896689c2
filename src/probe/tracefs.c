#include "probe/tracefs.h"

#include <errno.h>
#include <fcntl.h>

#include "host/situation.h"
#include "host/tracefs.h"

enum {
	DEFINITION_MOST = 4094, /* the kernel's buffer for a line, less its newline and NUL */
};

static const char *list_name(bool in_kernel)
{
	return in_kernel ? "kprobe_events" : "uprobe_events";
}

/* A line starts with "p:GROUP/NAME " or "r10:GROUP/NAME ". */
static void line_take(const char *line, bool in_kernel, dynamic_events *events)
{
	const char *end = line + strcspn(line, " ");
	const char *colon = memchr(line, ':', end - line);
	const char *slash = colon ? memchr(colon, '/', end - colon) : NULL;

	if (!slash)
		return;
	*VECTOR_ADD(events) = (struct dynamic_event){
		.group = string_format("%.*s", (int)(slash - colon - 1), colon + 1),
		.name = string_format("%.*s", (int)(end - slash - 1), slash + 1),
		.definition = string_format("%s", line),
		.in_kernel = in_kernel,
	};
}

static struct error *list_read(const char *tracefs, bool in_kernel, dynamic_events *events)
{
	AUTO(buffer) struct buffer text = { 0 };
	AUTO(error) struct error *error = tracefs_read(tracefs, list_name(in_kernel), &text);

	/* A kernel without that kind of probe has none to list. */
	if (error)
		return error->cause == ENOENT ? NULL : TAKE(error);
	buffer_add_char(&text, '\0');
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		line_take(line, in_kernel, events);
	return NULL;
}

struct error *dynamic_events_read(dynamic_events *ret)
{
	AUTO_FREE char *tracefs = NULL;

	TRY(tracefs_find("", &tracefs));
	TRY(list_read(tracefs, true, ret));
	return list_read(tracefs, false, ret);
}

void dynamic_events_cleanup(dynamic_events *events)
{
	VECTOR_EACH(event, events) {
		free(event->group);
		free(event->name);
		free(event->definition);
	}
	free(events->items);
}

static struct error *absence_explain(bool in_kernel)
{
	struct error *error = error_new("this kernel has no %s", in_kernel ? "kprobes" : "uprobes");

	error->cause = ENOTSUP;
	if (!in_kernel)
		return error_hint(error, "use one built with CONFIG_UPROBE_EVENTS");
	return error_hint(error, "use a tracepoint (`sonde list tracepoint`), or a kernel built "
				 "with CONFIG_KPROBE_EVENTS");
}

/* Never with O_TRUNC, which removes every probe on the machine. */
static struct error *list_open(const char *tracefs, bool in_kernel, int *ret)
{
	AUTO_FREE char *path = string_format("%s/%s", tracefs, list_name(in_kernel));

	*ret = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (*ret >= 0)
		return NULL;
	if (errno == ENOENT)
		return absence_explain(in_kernel);

	struct error *error = error_errno("cannot write to %s", path);
	if (error->cause == EROFS)
		return error_hint(error, "probes need tracefs mounted for writing");
	if (error->cause == EPERM && situation_read("").lockdown == LOCKDOWN_CONFIDENTIALITY) {
		error_free(error);
		return situation_lockdown_explain();
	}
	if (error->cause == EACCES || error->cause == EPERM)
		return error_hint(error, "probes need root");
	return error;
}

struct error *dynamic_events_check(bool in_kernel)
{
	AUTO_FREE char *tracefs = NULL;
	AUTO_CLOSE int fd = -1;

	TRY(tracefs_find("", &tracefs));
	return list_open(tracefs, in_kernel, &fd);
}

/*
 * The newest complaint about a definition, or NULL. The log is the whole machine's, in entries of
 *
 *     [  12.345678] trace_uprobe: error: Invalid register name
 *       Command: p:a/b /bin/true:0x10 x=%no
 *                                       ^
 */
static char *complaint_find(const char *tracefs, const char *definition)
{
	AUTO(buffer) struct buffer log = { 0 };
	AUTO(error) struct error *unreadable = tracefs_read(tracefs, "error_log", &log);
	AUTO_FREE char *command = string_format("  Command: %s", definition);
	const char *heading = "";
	char *newest = NULL;

	buffer_add_char(&log, '\0');
	for (char *rest = log.data, *line; (line = strsep(&rest, "\n")) && rest; heading = line) {
		size_t length = strlen(command), caret = strcspn(rest, "^\n");

		if (strncmp(line, command, length) != 0 ||
		    line[length + strspn(line + length, " ")])
			continue;
		const char *word = line + MIN(caret, length);
		while (word > line && word[-1] != ' ')
			word--;
		free(newest);
		newest = string_format("%s, in '%.*s'", heading, (int)strcspn(word, " "), word);
	}
	return newest;
}

static const struct refusal {
	int cause;
	const char *reason, *remedy;
} refusals[] = {
	{ EEXIST, "an event of that name exists, and differs in its kind or its arguments",
	  "choose another name, or remove it with `sonde probe -d`" },
	{ EILSEQ, "the address is in the middle of an instruction",
	  "take an offset from a disassembly" },
	{ E2BIG, "it has too many arguments", "name only those that you need" },
	{ ENOENT, "it finds no such file or symbol", NULL },
	{ EPERM, "it does not let this process add probes",
	  "probes need root, and a kernel that is not locked down" },
};

static struct error *refusal_explain(int cause, const char *complaint)
{
	const char *reason = complaint ? strstr(complaint, "error: ") : NULL;
	const struct refusal *known = NULL;

	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (refusals[i].cause == cause)
			known = &refusals[i];
	if (reason)
		reason += strlen("error: ");
	else
		reason = known ? known->reason : strerror(cause);

	struct error *error = error_new("the kernel refuses the probe: %s", reason);
	error->cause = cause;
	if (cause == EINVAL && strstr(reason, "Failed to register"))
		return error_hint(error,
				  "the kernel guards that code, or it is built without tracing "
				  "(notrace): probe a caller that `sonde probe -F` lists");
	return known && known->remedy ? error_hint(error, "%s", known->remedy) : error;
}

static struct error *definition_write(const char *definition, bool in_kernel)
{
	AUTO_FREE char *tracefs = NULL;
	AUTO_CLOSE int fd = -1;
	size_t length = strlen(definition);

	/* The kernel would take the rest for another command, or for a comment. */
	if (strpbrk(definition, "\n#"))
		return error_new("tracefs cannot take a newline or a '#': %s", definition);
	if (length > DEFINITION_MOST)
		return error_hint(error_new("the probe's definition takes %zu bytes, and the "
					    "kernel's limit is %d",
					    length, DEFINITION_MOST),
				  "name only the arguments that you need");
	TRY(tracefs_find("", &tracefs));
	TRY(list_open(tracefs, in_kernel, &fd));

	AUTO_FREE char *before = complaint_find(tracefs, definition);
	if (write(fd, definition, length) >= 0)
		return NULL;

	int cause = errno;
	AUTO_FREE char *after = complaint_find(tracefs, definition);
	return refusal_explain(cause, before && after && !strcmp(before, after) ? NULL : after);
}

/* It has no quoting, and takes 0xa0 for a blank even within a UTF-8 character. */
bool path_suits_tracefs(const char *path)
{
	return !strpbrk(path, " \t\n\v\f\r\xa0#");
}

struct error *dynamic_event_add(const char *definition, bool in_kernel)
{
	const char *start = strchr(definition, ' '), *end = NULL;

	for (const char *at = start; !in_kernel && at && (at = strstr(at, ":0x")); at++)
		end = at;

	AUTO_FREE char *path =
		end ? string_format("%.*s", (int)(end - start - 1), start + 1) : NULL;
	if (!path || path_suits_tracefs(path))
		return definition_write(definition, in_kernel);

	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return error_errno("cannot open %s", path);

	AUTO_FREE char *indirect = string_format("%.*s /proc/self/fd/%d%s",
						 (int)(start - definition), definition, fd, end);
	return definition_write(indirect, false);
}

struct error *dynamic_event_remove(const char *group, const char *name, bool in_kernel)
{
	AUTO_FREE char *command = string_format("-:%s/%s", group, name);
	AUTO_FREE char *tracefs = NULL;
	AUTO_CLOSE int fd = -1;

	TRY(tracefs_find("", &tracefs));
	TRY(list_open(tracefs, in_kernel, &fd));
	if (write(fd, command, strlen(command)) >= 0)
		return NULL;
	if (errno != EBUSY)
		return error_errno("cannot remove %s:%s", group, name);

	struct error *error = error_new("cannot remove %s:%s: it is in use", group, name);
	error->cause = EBUSY;
	return error_hint(error, "end whatever records it, or write 0 to %s/events/%s/%s/enable",
			  tracefs, group, name);
}
