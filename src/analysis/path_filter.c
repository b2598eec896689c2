#include "analysis/path_filter.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "syscalls/decode.h"
#include "syscalls/plan.h"

#define WILDCARDS "*?[\\"
#define DELETED " (deleted)"

/* Looks at the values of a call's arguments, as a view would. */
struct inspector {
	struct value_sink sink;
	const struct path_filter *filter;
	bool has_matched;
	char folder[FILE_NAME_MAX + 1]; /* of the dirfd that was the last value; or empty */
};

/* Drops each empty name and each ".", and lets ".." undo the name before it, if there is one. */
static void path_tidy(char *path)
{
	char *start = path + (*path == '/'), *out = start;

	for (const char *name = start; *name; name += strspn(name, "/")) {
		size_t length = strcspn(name, "/");
		if (length == 2 && !strncmp(name, "..", 2)) {
			while (out > start && *--out != '/')
				;
		} else if (length > 1 || (length && *name != '.')) {
			if (out > start)
				*out++ = '/';
			out = (char *)memmove(out, name, length) + length;
		}
		name += length;
	}
	*out = '\0';
}

static void glob_add(struct path_filter *filter, const char *literal, const char *glob)
{
	struct buffer text = { 0 };

	for (; *literal; literal++)
		buffer_printf(&text, "%s%c", strchr(WILDCARDS, *literal) ? "\\" : "", *literal);
	buffer_printf(&text, "%s%s", text.size ? "/" : "", glob);
	buffer_add_char(&text, '\0');
	path_tidy(text.data);
	*VECTOR_ADD(&filter->globs) = text.data;
}

/* An fd is named by its real path, so the longest start of the glob that exists is resolved. */
static void real_glob_add(struct path_filter *filter, const char *glob)
{
	AUTO_FREE char *head = string_format("%s", glob);
	AUTO_FREE char *real = NULL;

	for (char *slash; !(real = realpath(head, NULL)) && (slash = strrchr(head, '/'));)
		*slash = '\0';
	if (real)
		glob_add(filter, real, glob + strlen(head));
}

void path_filter_add(struct path_filter *filter, const char *glob, bool is_here)
{
	size_t dots = strspn(glob, ".");
	bool is_anchored = dots && dots <= 2 && (glob[dots] == '/' || !glob[dots]);
	AUTO_FREE char *folder = is_anchored ? getcwd(NULL, 0) : NULL;

	glob_add(filter, folder ?: "", glob);
	if (is_here)
		real_glob_add(filter, glob);
	if (glob[strlen(glob) - 1] == '/') {
		AUTO_FREE char *inside = string_format("%s*", glob);
		path_filter_add(filter, inside, is_here);
	}
}

void path_filter_cleanup(struct path_filter *filter)
{
	VECTOR_EACH(glob, &filter->globs)
		free(*glob);
	free(filter->globs.items);
}

/* A relative glob may begin at any of the name's parts. */
static bool glob_matches(const char *glob, const char *name)
{
	for (; name; name = *glob == '/' ? NULL : strchr(name, '/'), name += !!name)
		if (!fnmatch(glob, name, 0) || !strcmp(glob, name))
			return true;
	return false;
}

/* For a name in an unknown folder: whether an end of the glob that is not all wild fits it. */
static bool glob_ends_with(const char *glob, const char *name)
{
	for (const char *end = glob; (end = strchr(end, '/'));)
		if (end++, end[strspn(end, "*?/")] && !fnmatch(end, name, FNM_PATHNAME))
			return true;
	return false;
}

static void name_inspect(struct inspector *inspector, const char *name, bool is_adrift)
{
	VECTOR_EACH(glob, &inspector->filter->globs)
		inspector->has_matched |=
			glob_matches(*glob, name) || (is_adrift && glob_ends_with(*glob, name));
}

static void path_inspect(struct inspector *inspector, struct bytes path)
{
	bool is_joined = *inspector->folder && (!path.size || *path.data != '/');
	AUTO_FREE char *name =
		string_format("%s%s%.*s", is_joined ? inspector->folder : "", is_joined ? "/" : "",
			      (int)path.size, (const char *)path.data);

	path_tidy(name);
	if (*name)
		name_inspect(inspector, name, *name != '/');
}

static void fd_inspect(struct inspector *inspector, const struct value *fd)
{
	char *name = inspector->folder;
	size_t length = fd->bytes.size, mark = strlen(DELETED);

	*(char *)mempcpy(name, fd->bytes.data, length) = '\0';
	name_inspect(inspector, name, false);
	if (length > mark && !strcmp(name + length - mark, DELETED)) {
		name[length - mark] = '\0';
		name_inspect(inspector, name, false);
	}
}

static void value_inspect(struct value_sink *sink, const struct value *value)
{
	struct inspector *inspector = (struct inspector *)sink;
	bool is_file = value->kind == VALUE_FD && value->bytes.size;

	if (is_file)
		fd_inspect(inspector, value);
	if (value->kind == VALUE_STRING && value->is_path)
		path_inspect(inspector, value->bytes);
	if (!is_file || !value->is_path)
		*inspector->folder = '\0';
}

bool path_filter_admits(const struct path_filter *filter, const struct snapshot *snapshot)
{
	struct inspector inspector;
	struct decoder decoder = { &inspector.sink, STRING_LIMIT_MAX };

	inspector.sink = (struct value_sink){ value_inspect };
	inspector.filter = filter;
	inspector.has_matched = false;
	*inspector.folder = '\0';
	decoder_start(&decoder, snapshot);
	for (size_t i = 0; i < decoder.argument_count && !inspector.has_matched; i++)
		decode_argument(&decoder, i);
	return inspector.has_matched;
}
