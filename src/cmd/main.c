#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/suggest.h"
#include "cli/report.h"
#include "cmd/clients.h"
#include "cmd/commands.h"

/* clang-format off */
const struct command *const commands[] = {
	&profile_command,
	&trace_command,
	&record_command,
	&report_command,
	&top_command,
	&stat_command,
	&script_command,
	&pack_command,
	&export_command,
	&diff_command,
	&evlist_command,
	&buildid_list_command,
	&buildid_cache_command,
	&annotate_command,
	&probe_command,
	&sched_command,
	&mem_command,
	&c2c_command,
	&list_command,
	&doctor_command,
	&help_command,
	NULL,
};

#define COMMANDS_HINT "'sonde help' lists the commands"

static const struct {
	const char *name, *instead;
} unbuilt_commands[] = {
	{ "archive", "'sonde pack' stores the names in the recording" },
	{ "inject", "JIT maps, jitdumps and Intel PT are read directly" },
	{ "lock", "'sonde profile --wall' shows a program's own locks" },
	{ "bench" }, { "check" }, { "config" }, { "daemon" }, { "data" }, { "ftrace" }, { "iostat" },
	{ "kallsyms" }, { "kmem" }, { "kvm" }, { "kwork" }, { "test" }, { "timechart" },
};
/* clang-format on */

struct error *command_find(const char *name, const struct command **ret)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct command *const *command = commands; *command; command++) {
		*ret = *command;
		if (!strcmp(name, (*command)->name))
			return NULL;
		suggestion_consider(&suggestion, (*command)->name);
	}
	suggestion_consider(&suggestion, "--version");
	suggestion_consider(&suggestion, "--help");
	for (size_t i = 0; i < COUNT_OF(unbuilt_commands); i++)
		if (!strcmp(name, unbuilt_commands[i].name))
			return error_status(
				error_hint(
					error_new("perf's '%s' command is not in sonde yet", name),
					"%s", unbuilt_commands[i].instead ?: COMMANDS_HINT),
				STATUS_USAGE);

	struct error *error = error_new("there is no command '%s'", name);
	return error_status(suggestion.best
				    ? error_hint(error, "did you mean '%s'?", suggestion.best)
				    : error_hint(error, COMMANDS_HINT),
			    STATUS_USAGE);
}

static struct error *dispatch(char **argv, int *status)
{
	const struct command *command = &help_command;
	bool is_answered;

	TRY(global_options_read(&argv, &is_answered));
	if (is_answered)
		return NULL;
	if (!*argv) {
		*status = STATUS_USAGE;
		return command->run(command, argv, &(int){ 0 });
	}
	if (strcmp(*argv, "--help") != 0 && strcmp(*argv, "-h") != 0)
		TRY(command_find(*argv, &command));
	return command->run(command, argv + 1, status);
}

static void on_full_file(int number)
{
}

int main(int argc, char **argv)
{
	int status = 0;

	/* Else the next file opened would be taken for a closed stream. Writes to these fail. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);

	/* A write past the limit on file size then fails. A command does not inherit a handler. */
	if (signal(SIGXFSZ, on_full_file) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);

	AUTO(error) struct error *error = dispatch(argv + (argc > 0), &status);
	if (!error)
		return status;
	if (error->cause == EPIPE) /* the reader has seen enough */
		return STATUS_SIGNALED + SIGPIPE;
	report_error(error);
	clients_tell(error);
	return error->status;
}
