#include "cli/subcommand.h"

#include "base/suggest.h"
#include "cli/documents.h"
#include "cli/options.h"

static struct error *word_refuse(const struct command *self,
				 const struct unbuilt_subcommand *unbuilt, const char *word)
{
	struct suggestion suggestion = { .typed = word ?: "" };
	AUTO(buffer) struct buffer words = { 0 };

	SUBCOMMAND_EACH(each, self) {
		suggestion_consider(&suggestion, command_last_word(each));
		if (words.size)
			buffer_add_string(&words, each->sibling ? ", " : " or ");
		buffer_add_string(&words, command_last_word(each));
	}
	buffer_add_char(&words, '\0');
	if (!word)
		return error_new("%s needs a command: %s", self->name, words.data);
	for (; unbuilt->word; unbuilt++)
		if (!strcmp(word, unbuilt->word))
			return error_hint(
				error_new("perf's '%s %s' is not in sonde yet", self->name, word),
				"%s", unbuilt->hint);

	struct error *error = error_new("%s has no command '%s'", self->name, word);
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
			       : error_hint(error, "give %s", words.data);
}

/* As in perf, three letters are enough. */
static const struct command *subcommand_find(const struct command *self, const char *word)
{
	SUBCOMMAND_EACH(each, self)
		if (word && strlen(word) >= 3 &&
		    !strncmp(word, command_last_word(each), strlen(word)))
			return each;
	return NULL;
}

/* Else the subcommand might take it for the start of another's name. */
static struct error *leading_check(const struct command *chosen, const char *word)
{
	const char *start = word + strlen(strncmp(word, "--no-", 5) ? "--" : "--no-");
	AUTO_FREE char *name = string_format("%.*s", (int)strcspn(start, "="), start);

	OPTION_EACH(option, chosen)
		if (option->name && !strcmp(option->name, name))
			return NULL;
	return error_status(error_hint(error_new("%s has no option --%s", chosen->name, name),
				       "its own options go after the word %s",
				       command_last_word(chosen)),
			    STATUS_USAGE);
}

struct error *subcommand_run_knowing(const struct command *self,
				     const struct unbuilt_subcommand *unbuilt, char **argv,
				     int *status)
{
	AUTO(option_words) option_words leading = { 0 };
	struct parsed parsed;

	TRY(options_spell(self, argv, &leading, &parsed));
	if (parsed.wants_help)
		return help_print(self);

	const struct command *chosen = subcommand_find(self, *parsed.operands);
	if (!chosen)
		return error_status(word_refuse(self, unbuilt, *parsed.operands), STATUS_USAGE);
	VECTOR_EACH(word, &leading)
		TRY(leading_check(chosen, *word));

	size_t given = 0;
	while (parsed.operands[given])
		given++;

	AUTO_FREE char **words = memory_new(leading.count + given + 1, sizeof *words);
	words[0] = parsed.operands[0];
	for (size_t i = 0; i < leading.count; i++)
		words[1 + i] = leading.items[i];
	memcpy(words + 1 + leading.count, parsed.operands + 1, given * sizeof *words);
	return chosen->run(chosen, chosen->runs_command ? words : words + 1, status);
}

struct error *subcommand_run(const struct command *self, char **argv, int *status)
{
	return subcommand_run_knowing(self, &(struct unbuilt_subcommand){ 0 }, argv, status);
}
