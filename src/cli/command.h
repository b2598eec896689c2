/* A command, as one table that parsing, help, the man page and the completions all read. */
#pragma once

#include <string.h>

#include "base/error.h"

enum option_argument {
	ARGUMENT_REQUIRED, /* for an option with a `value`; one without takes none */
	ARGUMENT_ATTACHED, /* optional, and only in the same word: -z3, --itrace=i */
	ARGUMENT_OPTIONAL, /* the next word, unless it starts with a dash */
};

enum option_completion {
	COMPLETE_NOTHING,
	COMPLETE_FILE,
	COMPLETE_PID,
	COMPLETE_USER,
	COMPLETE_CHOICES,
};

/* For a flag whose default depends on something else. */
enum choice {
	CHOICE_UNMADE,
	CHOICE_OFF,
	CHOICE_ON,
};

static inline bool choice_or(enum choice choice, bool otherwise)
{
	return choice == CHOICE_UNMADE ? otherwise : choice == CHOICE_ON;
}

struct option {
	char letter;	   /* or 0 */
	const char *name;  /* NULL in a row that is only a heading */
	const char *value; /* what help calls the argument; NULL for a flag */
	const char *help;  /* NULL for an option of perf's that is not built, and so is refused */

	/* A place in the settings: a flag's bool, or what `set` is given. */
	size_t offset;
	struct error *(*set)(void *place, const char *text);

	const char *alias;
	enum option_argument argument;
	enum option_completion completion;
	const char *choices; /* separated by spaces */
	bool is_choice;	     /* the flag is an enum choice, and not a bool */
	bool is_level;	     /* the flag is an unsigned, which each use raises */
	bool on_by_default;  /* so --no-NAME is worth showing */
	bool ours;	     /* perf lacks it, so it must not take over an abbreviation of perf's */
};

struct manual_section {
	const char *title;
	const char *text; /* paragraphs; one that starts with a space is laid out as it is */
};

struct command {
	const char *name;
	const char *summary;
	const char *usage;   /* what follows the name */
	bool runs_command;   /* its operands are a command line */
	bool mixes_operands; /* options may follow them */
	const struct option *options;
	size_t option_count;
	bool overrides; /* rows may share a letter or a name, and then the first has it */
	const struct manual_section *manual; /* ends with an empty one */
	const struct command
		*subcommand;	       /* the first, or NULL; its name adds a word to this one's */
	const struct command *sibling; /* of a subcommand: the next, or NULL */

	/* `argv` starts after the name. *status is 0 unless it is set. */
	struct error *(*run)(const struct command *self, char **argv, int *status);
};

/* The row after `option`, or the first after NULL, passing over any that is overridden. */
const struct option *option_next(const struct command *command, const struct option *option);
/* 0 if it has none, or another row has taken it. */
char option_letter(const struct command *command, const struct option *option);

#define OPTIONS(table) .options = (table), .option_count = COUNT_OF(table)
#define OPTION_EACH(option, command) \
	for (const struct option *option = NULL; (option = option_next(command, option));)
#define SUBCOMMAND_EACH(each, parent) \
	for (const struct command *each = (parent)->subcommand; each; each = each->sibling)

static inline const char *command_last_word(const struct command *subcommand)
{
	return strrchr(subcommand->name, ' ') + 1;
}

/* NULL if `word` names none of its subcommands. */
static inline const struct command *command_below(const struct command *command, const char *word)
{
	SUBCOMMAND_EACH(each, command)
		if (!strcmp(word, command_last_word(each)))
			return each;
	return NULL;
}

static inline bool option_is_offered(const struct option *option)
{
	return option->name && option->help;
}
