/*
 * Parses a command line by perf's rules.
 *
 * Short options bundle and take attached values. --no-NAME turns a flag off. A long name may be
 * cut to any prefix that is unique. Options are applied in order, and end at "--" or at the first
 * word that is not one, unless the command mixes them with its operands.
 */
#pragma once

#include "base/vector.h"
#include "cli/command.h"

#define MOST_OPTIONS 256 /* rows of one table */

struct parsed {
	char **operands; /* the rest of argv, which ends with NULL */
	bool wants_help; /* -h or --help came up, and parsing stopped there */
	const struct command *command;
	bool given[MOST_OPTIONS]; /* by row */
};

/* Every error has STATUS_USAGE. */
struct error *options_parse(const struct command *command, char **argv, void *settings,
			    struct parsed *ret) MUST_CHECK;

/*
 * Say of each option that was given, and is or is not among some names, that it has no effect, and
 * why. perf takes these in silence. The names are long ones, with a space between each two.
 */
void options_note_idle(const struct parsed *parsed, const char *names, const char *reason);
void options_note_idle_but(const struct parsed *parsed, const char *names, const char *reason);

typedef VECTOR(char *) option_words;

/* Applies no option, but adds each as "--NAME" or "--NAME=VALUE", for another command to parse. */
struct error *options_spell(const struct command *command, char **argv, option_words *words,
			    struct parsed *ret) MUST_CHECK;
void option_words_cleanup(option_words *words);

/* A `set` for a `const char *`. */
struct error *option_set_text(void *place, const char *text);
/* The same, where a second value would be meant to add to the first. */
struct error *option_set_once(void *place, const char *text);
