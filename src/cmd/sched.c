/* `sonde sched`, which only chooses among its subcommands. */
#include "cmd/sched.h"

#include "base/suggest.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"

#define AT(member) offsetof(struct replay_settings, member)

/* clang-format off */
static const struct option sched_options[] = {
	{ .help = "Before or after latency and timehist" },
	{ 'i', "input", "FILE", "The recording (perf.data), or - for standard input.",
	  AT(input), option_set_text, .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it.", AT(force) },
	SCHED_UNBUILT_OPTIONS,
};
/* clang-format on */

static const struct manual_section sched_manual[] = {
	{ "DESCRIPTION",
	  "Records what the scheduler does, and shows how long tasks waited for a CPU: latency "
	  "for each task, and timehist for each switch. Both read perf's recordings too. "
	  "'sonde export --format timeline' draws each CPU's tasks and their wakeups." },
	{ "EXAMPLES", "    sonde sched record sleep 5 && sonde sched latency\n"
		      "    sonde sched record -g make && sonde sched timehist -w --pid 1234" },
	{ 0 },
};

static struct error *subcommand_refuse(const struct command *self, const char *word)
{
	static const char *const unbuilt[][2] = {
		{ "map",
		  "'sonde sched timehist -V' and 'sonde export --format timeline' show each CPU" },
		{ "script", "'sonde script' prints the events" },
		{ "replay", "'sonde sched -h' lists the commands" },
		{ "stats", "'sonde sched -h' lists the commands" },
	};
	struct suggestion suggestion = { .typed = word };

	if (!word)
		return error_new("sched needs a command: record, latency or timehist");
	for (size_t i = 0; i < COUNT_OF(unbuilt); i++)
		if (!strcmp(word, unbuilt[i][0]))
			return error_hint(error_new("perf's 'sched %s' is not in sonde yet", word),
					  "%s", unbuilt[i][1]);
	SUBCOMMAND_EACH(each, self)
		suggestion_consider(&suggestion, command_last_word(each));

	struct error *error = error_new("sched has no command '%s'", word);
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
			       : error_hint(error, "its commands are record, latency and timehist");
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

static struct error *sched_run(const struct command *self, char **argv, int *status)
{
	struct replay_settings leading = { 0 };
	struct parsed parsed;

	TRY(options_parse(self, argv, &leading, &parsed));
	if (parsed.wants_help)
		return help_print(self);

	const struct command *chosen = subcommand_find(self, *parsed.operands);
	size_t count = parsed.operands - argv;
	if (!chosen)
		return error_status(subcommand_refuse(self, *parsed.operands), STATUS_USAGE);
	if (chosen == &sched_record_command && count)
		return error_status(
			error_new("the options of 'sched record' go after the word record"),
			STATUS_USAGE);
	if (chosen == &sched_record_command)
		return chosen->run(chosen, argv, status);

	/* The reports know the leading options too, so those take the place of the word. */
	memmove(argv + 1, argv, count * sizeof *argv);
	return chosen->run(chosen, argv + 1, status);
}

const struct command sched_command = {
	.name = "sched",
	.summary = "record the scheduler, and show who waited for a CPU",
	.usage = "[OPTION...] record|latency|timehist [ARGUMENT...]",
	OPTIONS(sched_options),
	.manual = sched_manual,
	.run = sched_run,
	.subcommand = &sched_record_command,
};
