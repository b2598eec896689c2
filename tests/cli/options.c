#include "cli/options.h"

#include "base/parse.h"
#include "support/check.h"

enum {
	MOST_WORDS = 8
};

struct settings {
	bool all, verbose, comm, no_inherit, summary, summary_only, colour, json;
	const char *output, *compress, *sort, *count;
};

static struct error *optional_set(void *place, const char *text)
{
	return option_set_text(place, text ?: "(default)");
}

static struct error *count_set(void *place, const char *text)
{
	uint64_t count;

	TRY(parse_integer(text, 1, 9, &count));
	return option_set_text(place, text);
}

#define AT(member) "help", offsetof(struct settings, member)

static const struct option options[] = {
	{ .help = "A heading" },
	{ 'a', "all-cpus", NULL, AT(all) },
	{ 'v', "verbose", NULL, AT(verbose) },
	{ 0, "comm", NULL, AT(comm), .on_by_default = true },
	{ 0, "no-inherit", NULL, AT(no_inherit) },
	{ 's', "summary", NULL, AT(summary) },
	{ 0, "summary-only", NULL, AT(summary_only) },
	{ 0, "colour", NULL, AT(colour), .alias = "tint", .ours = true },
	{ 0, "json", NULL, AT(json), .ours = true },
	{ 'o', "output", "FILE", AT(output), option_set_text },
	{ 'z', "compress", "LEVEL", AT(compress), optional_set, .argument = ARGUMENT_ATTACHED },
	{ 'k', "key", "KEY", AT(sort), optional_set, .argument = ARGUMENT_OPTIONAL },
	{ 'n', "max-events", "N", AT(count), count_set },
	{ 'G', "cgroup", "NAME" },
	{ 0, "libtraceevent" },
};

static void settings_describe(struct buffer *out, const struct settings *settings)
{
	EACH(option, options) {
		const void *place = (const char *)settings + option->offset;
		if (!option_is_offered(option))
			continue;
		if (option->value && *(const char *const *)place)
			buffer_printf(out, "%s=%s ", option->name, *(const char *const *)place);
		if (!option->value && *(const bool *)place != option->on_by_default)
			buffer_printf(out, "%s%s ", option->on_by_default ? "!" : "", option->name);
	}
}

/* The outcome is an error, or the settings that changed, a bar and the operands. */
struct example {
	const char *line, *outcome;
};

static void example_check(const struct example *example)
{
	static const struct command command = { .name = "demo", OPTIONS(options) };
	AUTO(buffer) struct buffer out = { 0 };
	AUTO_FREE char *line = string_format("%s", example->line);
	char *argv[MOST_WORDS + 1] = { 0 }, *rest = *line ? line : NULL;
	struct settings settings = { .comm = true };
	struct parsed parsed;

	for (size_t i = 0; i < MOST_WORDS; i++)
		argv[i] = strsep(&rest, " ");
	struct error *error = options_parse(&command, argv, &settings, &parsed);
	cr_assert(!error || error->status == 129, "'%s'", example->line);
	if (!error_describe(&out, error)) {
		settings_describe(&out, &settings);
		buffer_add_string(&out, parsed.wants_help ? "help |" : "|");
		for (char **operand = parsed.operands; *operand; operand++)
			buffer_printf(&out, " %s", *operand);
	}
	ASSERT_TEXT(&out, example->outcome, "'%s'", example->line);
}

Test(options, arguments)
{
	static const struct example examples[] = {
		{ "-av", "all-cpus verbose |" },
		{ "--verbose=1", "--verbose takes no value" },
		{ "-o file ls", "output=file | ls" },
		{ "-ofile", "output=file |" },
		{ "-avoa", "all-cpus verbose output=a |" },
		{ "-vo -a", "verbose output=-a |" },
		{ "--output file", "output=file |" },
		{ "--output=a=b", "output=a=b |" },
		{ "--output= ls", "output= | ls" },
		{ "-o first -o last", "output=last |" },
		{ "-vo", "-o needs a value: -o FILE" },
		{ "--output", "--output needs a value: --output FILE" },
		{ "-z3", "compress=3 |" },
		{ "-z 3", "compress=(default) | 3" },
		{ "--compress=3", "compress=3 |" },
		{ "--compress 3", "compress=(default) | 3" },
		{ "-k pid ls", "key=pid | ls" },
		{ "-kpid", "key=pid |" },
		{ "-k -v", "verbose key=(default) |" },
		{ "--key", "key=(default) |" },
		{ "--key -- ls", "key=(default) | ls" },
		{ "-vn10", "-n: '10' is not between 1 and 9" },
		{ "--max-events=x", "--max-events: 'x' is not a whole number from 1 up" },
	};

	EACH(example, examples)
		example_check(example);
}

Test(options, names)
{
	static const struct example examples[] = {
		{ "--no-comm", "!comm |" },
		{ "-v --no-verb", "|" },
		{ "--no-verbose -v", "verbose |" },
		{ "--no-inherit", "no-inherit |" },
		{ "--no-inherit --inherit", "|" },
		{ "--no-inh --inh", "|" },
		{ "--tint", "colour |" },
		{ "--tint --no-tint", "|" },
		{ "--out=file", "output=file |" },
		{ "--summary", "summary |" },
		{ "--summary-", "summary-only |" },
		{ "--j", "json |" },
		{ "--col", "colour |" },
		{ "--no-co", "!comm |" },
		{ "--sum", "--sum is ambiguous [it could be --summary, --summary-only]" },
		{ "--co", "--co is ambiguous [it could be --comm, --compress]" },
		{ "--no-s", "--no-s is ambiguous [it could be --no-summary, --no-summary-only]" },
	};

	EACH(example, examples)
		example_check(example);
}

Test(options, operands_and_help)
{
	static const struct example examples[] = {
		{ "", "|" },
		{ "-v ls -a", "verbose | ls -a" },
		{ "-- -v --", "| -v --" },
		{ "-o -- -v", "verbose output=-- |" },
		{ "- -v", "| - -v" },
		{ "-vh --wrong", "verbose help | --wrong" },
		{ "--help", "help |" },
		{ "ls --help", "| ls --help" },
	};

	EACH(example, examples)
		example_check(example);
}

#define SEE_HELP " ['sonde demo -h' lists the options]"

Test(options, refusals)
{
	static const struct example examples[] = {
		{ "-vG name", "perf's --cgroup is not in sonde yet" SEE_HELP },
		{ "--cg=name", "perf's --cgroup is not in sonde yet" SEE_HELP },
		{ "--no-libtraceevent", "perf's --no-libtraceevent is not in sonde yet" SEE_HELP },
		{ "-vx", "demo has no option -x" SEE_HELP },
		{ "-é", "demo has no option -é" SEE_HELP },
		{ "--=x", "demo has no option --" SEE_HELP },
		{ "--frobnicate=1", "demo has no option --frobnicate" SEE_HELP },
		{ "--cgruop", "demo has no option --cgruop" SEE_HELP },
		{ "--ouptut=x", "demo has no option --ouptut [did you mean --output?]" },
		{ "--max_events", "demo has no option --max_events [did you mean --max-events?]" },
		{ "--no-output", "demo has no option --no-output [did you mean --output?]" },
		{ "--no-cmom", "demo has no option --no-cmom [did you mean --no-comm?]" },
		{ "-output=x", "-output has only one dash [did you mean --output?]" },
		{ "-no-comm", "-no-comm has only one dash [did you mean --no-comm?]" },
		{ "–v", "'–v' starts with a typographic dash [type it again with - or --]" },
		{ "—json", "'—json' starts with a typographic dash [type it again with - or --]" },
	};

	EACH(example, examples)
		example_check(example);
}
