#include "host/tracefs.h"

#include <errno.h>
#include <fcntl.h>

#include "base/parse.h"
#include "host/situation.h"
#include "host/system.h"

static struct error *unreadable(const char *root, const char *path)
{
	struct error *error = error_errno("cannot read %s", path);

	if (error->cause != EACCES && error->cause != EPERM)
		return error;
	if (error->cause == EPERM && situation_read(root).lockdown == LOCKDOWN_CONFIDENTIALITY) {
		error_free(error);
		return error_prefix(situation_lockdown_explain(), "cannot read %s", path);
	}
	return error_hint(error, "tracepoints need root, or a group that tracefs was mounted for: "
				 "mount -o remount,mode=750,gid=GROUP /sys/kernel/tracing");
}

static struct error *absence_explain(const char *root)
{
	struct situation situation = situation_read(root);
	AUTO_FREE char *kinds = system_read("%s/proc/filesystems", root);

	if (situation.wsl == 1)
		return situation_wsl1_explain("tracepoints");
	/* It then leaves tracefs empty, mounted or not. */
	if (situation.lockdown == LOCKDOWN_CONFIDENTIALITY)
		return situation_lockdown_explain();
	if (kinds && !strstr(kinds, "tracefs"))
		return error_hint(
			error_new("this kernel has no tracefs, so there are no tracepoints"),
			"use one built with CONFIG_FTRACE");
	return error_hint(
		error_new("tracefs is not mounted, so there are no tracepoints"),
		situation.container || situation.in_user_namespace
			? "share the host's: -v /sys/kernel/tracing:/sys/kernel/tracing:ro"
			: "as root: mount -t tracefs nodev /sys/kernel/tracing");
}

struct error *tracefs_find(const char *root, char **ret)
{
	static const char *const places[] = { "tracing", "debug/tracing" };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO_FREE char *path = string_format("%s/sys/kernel/%s", root, places[i]);
		AUTO_FREE char *events = string_format("%s/events", path);
		AUTO_CLOSE int fd = open(events, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd >= 0) {
			*ret = TAKE(path);
			return NULL;
		}
		/* That debugfs is closed to us says nothing about tracefs. */
		if (errno != ENOENT && !i)
			return unreadable(root, events);
	}
	return absence_explain(root);
}

/* Few people use globs, and the largest folders take a millisecond to list. */
static name_list names_match(const char *pattern, const char *tracefs, const char *system)
{
	name_list names = { 0 };

	if (strpbrk(pattern, "*?["))
		return folder_list(pattern, "%s/events/%s", tracefs, system);
	if (*pattern && *pattern != '.')
		*VECTOR_ADD(&names) = string_format("%s", pattern);
	return names;
}

name_list tracefs_match(const char *tracefs, const char *system, const char *event)
{
	AUTO(name_list) name_list systems = names_match(system, tracefs, "");
	name_list found = { 0 };

	VECTOR_EACH(folder, &systems) {
		AUTO(name_list) name_list events = names_match(event, tracefs, *folder);
		VECTOR_EACH(name, &events) {
			/* Some of ftrace's own have no id, and cannot be opened. */
			AUTO_FREE char *id =
				string_format("%s/events/%s/%s/id", tracefs, *folder, *name);
			if (!access(id, F_OK) || errno == EACCES)
				*VECTOR_ADD(&found) = string_format("%s:%s", *folder, *name);
		}
	}
	return found;
}

struct error *tracefs_read(const char *tracefs, const char *file, struct buffer *out)
{
	enum {
		STEP = 4096
	};
	AUTO_FREE char *path = string_format("%s/%s", tracefs, file);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = -1;

	while (fd >= 0 && (size = read(fd, buffer_reserve(out, STEP), STEP)) > 0)
		out->size += size;
	return size ? unreadable("", path) : NULL;
}

static struct error *event_file_read(const char *tracefs, const char *name, const char *file,
				     struct buffer *out)
{
	int length = (int)strcspn(name, ":");
	AUTO_FREE char *path =
		string_format("events/%.*s/%s/%s", length, name, name + length + 1, file);

	return tracefs_read(tracefs, path, out);
}

struct error *tracefs_format(const char *tracefs, const char *name, struct buffer *out)
{
	return event_file_read(tracefs, name, "format", out);
}

struct error *tracefs_id(const char *tracefs, const char *name, uint64_t *ret)
{
	AUTO(buffer) struct buffer text = { 0 };

	TRY(event_file_read(tracefs, name, "id", &text));
	buffer_add_char(&text, '\0');
	return parse_integer(text.data, 0, UINT32_MAX, ret);
}
