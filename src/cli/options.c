#include "cli/options.h"

#include <assert.h>
#include <string.h>

#include "base/buffer.h"
#include "base/suggest.h"
#include "cli/report.h"

struct parser {
	const struct command *command;
	char **argv; /* the words that have not been read */
	char **kept; /* the end of the operands that were passed over, at the start of argv */
	void *settings;
	bool spells; /* then the settings are option_words */
	bool wants_help;
	bool *given;
};

struct match {
	const struct option *option;
	bool negated;
};

struct error *option_set_text(void *place, const char *text)
{
	*(const char **)place = text;
	return NULL;
}

struct error *option_set_once(void *place, const char *text)
{
	const char *earlier = *(const char **)place;

	if (earlier && strcmp(earlier, text) != 0)
		return error_new("only one can be given, and not both '%s' and '%s'", earlier,
				 text);
	return option_set_text(place, text);
}

static struct error *option_store(void *settings, struct match match, const char *text)
{
	const struct option *option = match.option;
	void *place = (char *)settings + option->offset;

	if (option->value)
		return option->set(place, text);
	if (option->is_choice)
		*(enum choice *)place = match.negated ? CHOICE_OFF : CHOICE_ON;
	else if (option->is_level)
		*(unsigned *)place = match.negated ? 0 : *(unsigned *)place + 1;
	else
		*(bool *)place = !match.negated;
	return NULL;
}

/* `attached` is the value that was in the option's own word, or NULL. */
static struct error *option_apply(struct parser *parser, struct match match, const char *spelling,
				  const char *attached)
{
	const struct option *option = match.option;
	const char *text = attached, *next = *parser->argv;

	if (!option->help)
		return error_hint(error_new("perf's --%s%s is not in sonde yet",
					    match.negated ? "no-" : "", option->name),
				  "'sonde %s -h' lists the options", parser->command->name);
	if (!option->value && attached)
		return error_new("%s takes no value", spelling);
	if (option->value && !text && next &&
	    (option->argument == ARGUMENT_REQUIRED ||
	     (option->argument == ARGUMENT_OPTIONAL && *next != '-')))
		text = *parser->argv++;
	if (option->value && !text && option->argument == ARGUMENT_REQUIRED)
		return error_new("%s needs a value: %s %s", spelling, spelling, option->value);
	parser->given[option - parser->command->options] = true;
	if (parser->spells) {
		option_words *words = parser->settings;
		*VECTOR_ADD(words) = string_format("--%s%s%s%s", match.negated ? "no-" : "",
						   option->name, text ? "=" : "", text ?: "");
		return NULL;
	}

	struct error *error = option_store(parser->settings, match, text);
	return error ? error_prefix(error, "%s", spelling) : NULL;
}

static bool name_matches(const char *name, const char *typed, bool whole)
{
	return name && (whole ? !strcmp(name, typed) : !strncmp(name, typed, strlen(typed)));
}

static bool option_matches(const struct option *option, const char *typed, bool whole,
			   bool *negated)
{
	*negated = false;
	if (name_matches(option->name, typed, whole) || name_matches(option->alias, typed, whole))
		return true;
	if (!option->name || option->value)
		return false;
	*negated = true;
	if (!strncmp(option->name, "no-", 3))
		return name_matches(option->name + 3, typed, whole);
	return !strncmp(typed, "no-", 3) && (name_matches(option->name, typed + 3, whole) ||
					     name_matches(option->alias, typed + 3, whole));
}

static struct error *unknown_name(const struct command *command, const char *typed)
{
	struct suggestion suggestion = { .typed = typed };
	struct suggestion negation = { .typed = strncmp(typed, "no-", 3) ? "" : typed + 3 };
	struct error *error = error_new("%s has no option --%s", command->name, typed);

	OPTION_EACH(option, command) {
		if (option_is_offered(option))
			suggestion_consider(&suggestion, option->name);
		if (option_is_offered(option) && option->on_by_default)
			suggestion_consider(&negation, option->name);
	}
	if (suggestion.best || negation.best)
		return error_hint(error, "did you mean --%s%s?", suggestion.best ? "" : "no-",
				  suggestion.best ?: negation.best);
	return error_hint(error, "'sonde %s -h' lists the options", command->name);
}

/* Whole names are tried first, then prefixes of perf's names, then prefixes of ours. */
static struct error *name_resolve(const struct command *command, const char *typed,
				  struct match *ret)
{
	for (int round = 0; round < 3 && *typed; round++) {
		AUTO(buffer) struct buffer names = { 0 };
		size_t count = 0;
		bool negated;

		OPTION_EACH(option, command) {
			if ((round == 1 && option->ours) ||
			    !option_matches(option, typed, !round, &negated))
				continue;
			*ret = (struct match){ option, negated };
			bool is_opposite = negated && !strncmp(option->name, "no-", 3);
			buffer_printf(&names, "%s--%s%s", count++ ? ", " : "",
				      negated && !is_opposite ? "no-" : "",
				      option->name + (is_opposite ? 3 : 0));
		}
		if (count == 1)
			return NULL;
		if (count)
			return error_hint(error_new("--%s is ambiguous", typed), "it could be %.*s",
					  (int)names.size, names.data);
	}
	return unknown_name(command, typed);
}

static struct error *long_parse(struct parser *parser, const char *word)
{
	const char *equals = strchrnul(word, '=');
	AUTO_FREE char *spelling = string_format("%.*s", (int)(equals - word), word);
	struct match match = { 0 };

	parser->wants_help = !strcmp(word, "--help");
	if (parser->wants_help)
		return NULL;
	TRY(name_resolve(parser->command, spelling + 2, &match));
	return option_apply(parser, match, spelling, *equals ? equals + 1 : NULL);
}

static const struct option *letter_find(const struct command *command, char letter)
{
	OPTION_EACH(option, command)
		if (option->letter == letter)
			return option;
	return NULL;
}

static struct error *bundle_parse(struct parser *parser, const char *word)
{
	for (const char *at = word + 1; *at; at++) {
		const struct option *option = letter_find(parser->command, *at);
		const char spelling[] = { '-', *at, '\0' };

		parser->wants_help = !option && *at == 'h';
		if (parser->wants_help)
			break;
		if (!option)
			return error_hint(error_new("%s has no option -%.*s", parser->command->name,
						    *at & 0x80 ? (int)strlen(at) : 1, at),
					  "'sonde %s -h' lists the options", parser->command->name);
		TRY(option_apply(parser, (struct match){ option, false }, spelling,
				 option->value && at[1] ? at + 1 : NULL));
		if (option->value)
			break;
	}
	return NULL;
}

/* Read as a bundle, "-failure" or "-output" would mean something that nobody intends. */
static struct error *dash_check(const struct command *command, const char *word)
{
	AUTO_FREE char *name = string_format("%.*s", (int)strcspn(word + 1, "="), word + 1);
	bool negated;

	OPTION_EACH(option, command)
		if (strlen(name) > 2 && option_matches(option, name, true, &negated))
			return error_hint(error_new("-%s has only one dash", name),
					  "did you mean --%s?", name);
	return NULL;
}

static struct error *words_parse(struct parser *parser)
{
	while (*parser->argv && !parser->wants_help) {
		const char *word = *parser->argv;
		if (!strncmp(word, "–", strlen("–")) || !strncmp(word, "—", strlen("—")))
			return error_hint(error_new("'%s' starts with a typographic dash", word),
					  "type it again with - or --");
		bool is_operand = word[0] != '-' || !word[1];
		if (is_operand && !parser->command->mixes_operands)
			break;
		if (is_operand) {
			*parser->kept++ = *parser->argv++;
			continue;
		}
		parser->argv++;
		if (!strcmp(word, "--"))
			break;
		if (word[1] != '-')
			TRY(dash_check(parser->command, word));
		TRY(word[1] == '-' ? long_parse(parser, word) : bundle_parse(parser, word));
	}
	return NULL;
}

static struct error *parser_run(struct parser parser, struct parsed *ret)
{
	char **argv = parser.kept = parser.argv;

	assert(parser.command->option_count <= MOST_OPTIONS);
	*ret = (struct parsed){ .command = parser.command };
	parser.given = ret->given;

	struct error *error = words_parse(&parser);
	if (parser.kept != argv) {
		size_t count = parser.kept - argv;
		parser.argv = memmove(parser.argv - count, argv, count * sizeof *argv);
	}
	ret->operands = parser.argv;
	ret->wants_help = parser.wants_help;
	return error ? error_status(error, STATUS_USAGE) : NULL;
}

struct error *options_parse(const struct command *command, char **argv, void *settings,
			    struct parsed *ret)
{
	return parser_run((struct parser){ command, argv, .settings = settings }, ret);
}

struct error *options_spell(const struct command *command, char **argv, option_words *words,
			    struct parsed *ret)
{
	return parser_run((struct parser){ command, argv, .settings = words, .spells = true }, ret);
}

static void idle_note(const struct parsed *parsed, const char *names, bool are_idle,
		      const char *reason)
{
	AUTO_FREE char *list = string_format(" %s ", names);

	OPTION_EACH(option, parsed->command) {
		if (!parsed->given[option - parsed->command->options])
			continue;
		AUTO_FREE char *name = string_format(" %s ", option->name);
		if (!strstr(list, name) != are_idle)
			report_note("--%s has no effect: %s", option->name, reason);
	}
}

void options_note_idle(const struct parsed *parsed, const char *names, const char *reason)
{
	idle_note(parsed, names, true, reason);
}

void options_note_idle_but(const struct parsed *parsed, const char *names, const char *reason)
{
	idle_note(parsed, names, false, reason);
}

void option_words_cleanup(option_words *words)
{
	VECTOR_EACH(word, words)
		free(*word);
	free(words->items);
}
