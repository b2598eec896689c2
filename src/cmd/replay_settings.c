#include "cmd/replay_settings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/parse.h"
#include "base/path.h"
#include "cli/options.h"
#include "cli/report.h"
#include "hwtrace/itrace.h"

#define LIST_BYTES_MOST (1 << 20)

void replay_settings_cleanup(struct replay_settings *settings)
{
	free(settings->comms);
	free(settings->modules);
	free(settings->symbols);
	id_list_cleanup(&settings->pids);
	id_list_cleanup(&settings->tids);
	id_list_cleanup(&settings->cpus);
	time_ranges_cleanup(&settings->time);
}

/* It may be a pipe, whose size is not known beforehand. */
static struct error *list_read(const char *path, struct buffer *lines)
{
	AUTO(path_end) struct path_end end = { -1 };
	AUTO_CLOSE int fd = -1;

	TRY(path_follow(AT_FDCWD, path, PATH_READS, &end));
	TRY(path_end_open(&end, O_RDONLY, 0, &fd));
	for (ssize_t got = 1; got; lines->size += got) {
		got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(lines, PIPE_BUF), PIPE_BUF));
		if (got < 0)
			return error_new("%s", strerror(errno));
		if (lines->size + got > LIST_BYTES_MOST)
			return error_new("it is larger than the limit of %d MB",
					 LIST_BYTES_MOST >> 20);
	}
	if (memchr(lines->data, '\0', lines->size))
		return error_hint(error_new("it is UTF-16, or not text"), "save it as UTF-8");
	buffer_add_char(lines, '\0');
	return NULL;
}

/* As in perf, it is no error, since the cache or the recording itself may have the names. */
struct error *replay_set_symfs(void *place, const char *text)
{
	AUTO_CLOSE int folder = open(text, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 && *text)
		report_note("--symfs: no binaries can be under %s: %s", text, strerror(errno));
	return option_set_text(place, text);
}

/* As in perf, file://PATH stands for that file's lines. */
struct error *replay_set_names(void *list, const char *text)
{
	const char *path = strncmp(text, "file://", 7) ? NULL : text + 7;
	AUTO(buffer) struct buffer lines = { 0 };

	if (path) {
		struct error *error = list_read(path, &lines);
		if (error)
			return error_prefix(error, "cannot read %s", path);
		text = bom_skip(lines.data);
	}
	if (!text[strspn(text, LIST_SEPARATORS)])
		return error_new("the list is empty");

	AUTO_FREE char *earlier = *(char **)list;
	*(char **)list = string_format("%s%s%s", earlier ?: "", earlier ? "," : "", text);
	for (char *at = *(char **)list; (at = strpbrk(at, "\t\r\n"));)
		*at = ',';
	return NULL;
}

struct error *replay_set_ids(void *list, const char *text)
{
	return parse_id_list(text, 0, INT32_MAX, false, list);
}

struct error *replay_set_cpus(void *list, const char *text)
{
	return parse_id_list(text, 0, 8191, true, list);
}

struct error *replay_set_depth(void *place, const char *text)
{
	return parse_integer(text, 1, UINT32_MAX, place);
}

struct error *replay_set_itrace(void *place, const char *text)
{
	*(const char **)place = text ?: "";
	return itrace_parse(text ?: "", &(struct itrace){ 0 });
}

struct error *replay_refuse_operands(char **operands)
{
	if (!*operands)
		return NULL;
	return error_status(error_hint(error_new("'%s' is not an option", *operands),
				       "to read a recording, give -i FILE"),
			    STATUS_USAGE);
}

/* perf reads a pipe by default. But ssh and CI leave one open that will never bring anything. */
const char *replay_default_input(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	struct stat file;

	if (fstat(STDIN_FILENO, &file) || !S_ISFIFO(file.st_mode))
		return "perf.data";
	if (!poll(&input, 1, access("perf.data", F_OK) ? -1 : 1000))
		report_note("standard input is silent, so this is perf.data; to wait, give -i -");
	return input.revents & POLLIN ? "-" : "perf.data";
}

bool input_is_pipe(const char *path)
{
	struct stat file;

	return !strcmp(path, "-") || (!stat(path, &file) && S_ISFIFO(file.st_mode));
}

const char *replay_only_value(const struct replay_settings *settings, const char *key)
{
	const char *list = !strcmp(key, "comm")	    ? settings->comms
			   : !strcmp(key, "dso")    ? settings->modules
			   : !strcmp(key, "symbol") ? settings->symbols
						    : NULL;

	return list && !strchr(list, ',') ? list : NULL;
}
