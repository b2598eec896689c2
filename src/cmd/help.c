#include "cli/documents.h"
#include "cli/options.h"
#include "cli/parity.h"
#include "cmd/commands.h"

struct help_settings {
	const char *format;
};

static const struct option help_options[] = {
	{ .help = "Output" },
	{ 0, "format", "FORMAT",
	  "What to write: text (the default), man for a man page, bash or zsh for that shell's "
	  "completions, or perf for a table of which of perf's options are built.",
	  offsetof(struct help_settings, format), option_set_text, .completion = COMPLETE_CHOICES,
	  .choices = "text man bash zsh perf", .ours = true },
};

static const struct manual_section help_manual[] = {
	{ "DESCRIPTION",
	  "Lists the commands, or the options of one. To have completions in a shell "
	  "without installing them:\n\n"
	  "    source <(sonde help --format bash)" },
	{ 0 },
};

static bool command_is_ours(const struct command *command)
{
	return command == &profile_command || command == &pack_command ||
	       command == &export_command || command == &doctor_command || command == &help_command;
}

static struct error *parity_write(struct buffer *out, const struct command *topic)
{
	if (topic && command_is_ours(topic))
		return error_new("'%s' is sonde's own, so there is nothing to compare",
				 topic->name);

	parity_begin(out);
	if (topic)
		parity_add(out, topic);
	for (const struct command *const *command = commands; !topic && *command; command++)
		if (!command_is_ours(*command))
			parity_add(out, *command);
	return NULL;
}

static struct error *document_write(struct buffer *out, const char *format,
				    const struct command *topic)
{
	bool is_bash = !strcmp(format, "bash");

	if (!strcmp(format, "text"))
		help_write(out, commands, topic);
	else if (!strcmp(format, "man"))
		man_write(out, commands, topic);
	else if (!strcmp(format, "perf"))
		return parity_write(out, topic);
	else if (!is_bash && strcmp(format, "zsh") != 0)
		return error_new("--format: '%s' is not text, man, bash, zsh or perf", format);
	else if (topic)
		return error_new("completions cover every command, so name none");
	else
		(is_bash ? bash_completion_write : zsh_completion_write)(out, commands);
	return NULL;
}

static struct error *help_run(const struct command *self, char **argv, int *status)
{
	struct help_settings settings = { .format = "text" };
	AUTO(buffer) struct buffer out = { 0 };
	const struct command *topic = NULL;
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	if (parsed.operands[0])
		TRY(command_find(parsed.operands[0], &topic));
	if (topic && parsed.operands[1] && command_below(topic, parsed.operands[1]))
		topic = command_below(topic, *++parsed.operands);

	struct error *error = topic && parsed.operands[1]
				      ? error_new("help takes one command, after its options")
				      : document_write(&out, settings.format, topic);
	if (error)
		return error_status(error, STATUS_USAGE);
	return buffer_write(&out, STDOUT_FILENO, "standard output");
}

const struct command help_command = {
	.name = "help",
	.summary = "list the commands, or a command's options",
	.usage = "[--format FORMAT] [COMMAND]",
	OPTIONS(help_options),
	.manual = help_manual,
	.run = help_run,
};
