#include <stdio.h>

#include "cli/documents.h"

enum {
	HELP_COLUMN = 30,
	LINE_WIDTH = 80
};

size_t option_spellings(const struct command *command, const struct option *option,
			char spellings[SPELLINGS_MAX][SPELLING_SIZE])
{
	size_t count = 0;

	if (option_letter(command, option))
		snprintf(spellings[count++], SPELLING_SIZE, "-%c", option->letter);
	snprintf(spellings[count++], SPELLING_SIZE, "--%s", option->name);
	if (option->alias)
		snprintf(spellings[count++], SPELLING_SIZE, "--%s", option->alias);
	if (option->on_by_default)
		snprintf(spellings[count++], SPELLING_SIZE, "--no-%s", option->name);
	return count;
}

void option_synopsis_write(struct buffer *out, const struct command *command,
			   const struct option *option)
{
	char spellings[SPELLINGS_MAX][SPELLING_SIZE];

	for (size_t i = 0, count = option_spellings(command, option, spellings); i < count; i++)
		buffer_printf(out, "%s%s", i ? ", " : "", spellings[i]);
	if (option->value && option->argument == ARGUMENT_REQUIRED)
		buffer_printf(out, " %s", option->value);
	else if (option->value)
		buffer_printf(out, option->argument == ARGUMENT_ATTACHED ? "[=%s]" : " [%s]",
			      option->value);
}

static void option_write(struct buffer *out, const struct command *command,
			 const struct option *option)
{
	size_t line = out->size;

	buffer_add_spaces(out, option_letter(command, option) ? 2 : 6);
	option_synopsis_write(out, command, option);
	bool fits = out->size - line < HELP_COLUMN;
	for (const char *word = option->help; *word; word += strspn(word, " ")) {
		size_t length = strcspn(word, " ");
		if (!fits || out->size - line + 1 + length > LINE_WIDTH) {
			buffer_add_char(out, '\n');
			line = out->size;
			fits = true;
		}
		buffer_add_spaces(
			out, out->size - line < HELP_COLUMN ? HELP_COLUMN - (out->size - line) : 1);
		buffer_add(out, word, length);
		word += length;
	}
	buffer_add_char(out, '\n');
}

void help_write(struct buffer *out, const struct command *const *commands,
		const struct command *command)
{
	if (!command) {
		buffer_add_string(out, "usage: sonde [--version] COMMAND [ARGUMENT...]\n\n"
				       "sonde: " SONDE_SUMMARY "\n\nCommands:\n");
		for (; *commands; commands++)
			buffer_printf(out, "  %-14s %s\n", (*commands)->name, (*commands)->summary);
		buffer_add_string(out, "\n'sonde help COMMAND' lists a command's options.\n");
		return;
	}

	buffer_printf(out, "usage: sonde %s %s\n\nsonde %s: %s\n", command->name, command->usage,
		      command->name, command->summary);
	SUBCOMMAND_EACH(each, command)
		buffer_printf(out, "sonde %s: %s\n", each->name, each->summary);
	OPTION_EACH(option, command) {
		if (!option->name)
			buffer_printf(out, "\n%s:\n", option->help);
		else if (option->help)
			option_write(out, command, option);
	}
}

struct error *help_print(const struct command *command)
{
	AUTO(buffer) struct buffer out = { 0 };

	help_write(&out, (const struct command *[]){ NULL }, command);
	return buffer_write(&out, STDOUT_FILENO, "standard output");
}
