/*
 * What is written from the commands' tables. `commands` ends with NULL. `command` is the one to
 * write about, or NULL for sonde as a whole.
 */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

#define SONDE_SUMMARY "trace and profile Linux programs"

void help_write(struct buffer *out, const struct command *const *commands,
		const struct command *command);
void man_write(struct buffer *out, const struct command *const *commands,
	       const struct command *command);
void bash_completion_write(struct buffer *out, const struct command *const *commands);
void zsh_completion_write(struct buffer *out, const struct command *const *commands);

/* Each way to write an option: "-e", "--event", "--expr". Returns how many. */
enum {
	SPELLINGS_MAX = 4,
	SPELLING_SIZE = 48
};
size_t option_spellings(const struct command *command, const struct option *option,
			char spellings[SPELLINGS_MAX][SPELLING_SIZE]);

/* "-e, --event, --expr LIST" */
void option_synopsis_write(struct buffer *out, const struct command *command,
			   const struct option *option);

/* Prints a command's -h on standard output. */
struct error *help_print(const struct command *command) MUST_CHECK;
