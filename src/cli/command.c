#include "cli/command.h"

static bool option_is_overridden(const struct command *command, const struct option *option)
{
	if (!command->overrides || !option->name)
		return false;
	for (const struct option *earlier = command->options; earlier < option; earlier++)
		if (earlier->name && !strcmp(earlier->name, option->name))
			return true;
	return false;
}

const struct option *option_next(const struct command *command, const struct option *option)
{
	for (size_t i = option ? option - command->options + 1 : 0; i < command->option_count; i++)
		if (!option_is_overridden(command, &command->options[i]))
			return &command->options[i];
	return NULL;
}

char option_letter(const struct command *command, const struct option *option)
{
	for (const struct option *earlier = command->options; earlier < option; earlier++)
		if (earlier->letter == option->letter)
			return 0;
	return option->letter;
}
