/* `sonde mem record` and `sonde c2c record`: record's run, with events for loads and stores. */
#include <ctype.h>
#include <errno.h>

#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/memory.h"
#include "cmd/record_options.h"
#include "events/memory_events.h"

struct memory_settings {
	struct record_settings record; /* first, for the rows that are given the whole of it */
	struct memory_wish wish;
	bool lists;
};

static struct error *types_set(void *settings, const char *text)
{
	struct memory_settings *memory = settings;

	return memory_accesses_parse(text, &memory->wish.accesses);
}

/* In perf's c2c the letter is record's, and names threads. */
static struct error *types_or_threads_set(void *settings, const char *text)
{
	struct memory_settings *memory = settings;

	return isdigit((unsigned char)*text) ? option_set_ids(&memory->record.target.tids, text)
					     : types_set(settings, text);
}

static struct error *events_set(void *settings, const char *text)
{
	struct memory_settings *memory = settings;

	if (!strcmp(text, "list")) {
		memory->lists = true;
		return NULL;
	}

	struct error *error = types_set(settings, text);
	return error ? error_hint(error, "for other events, use 'sonde record -d -W -e EVENTS'")
		     : NULL;
}

static struct error *latency_set(void *settings, const char *text)
{
	struct memory_settings *memory = settings;

	memory->wish.has_latency = true;
	return parse_integer(text, 0, UINT32_MAX, &memory->wish.latency);
}

#define AT(member) offsetof(struct memory_settings, record.member)

/* clang-format off */
#define MEMORY_OPTIONS(latency_letter, user_letter, kernel_letter)                                 \
	{ 'e', "event", "NAMES", "ldlat-loads, ldlat-stores or mem-ldst; list shows this CPU's.",  \
	  0, events_set, .completion = COMPLETE_CHOICES,                                           \
	  .choices = "list ldlat-loads ldlat-stores mem-ldst" },                                   \
	{ latency_letter, "ldlat", "CYCLES",                                                       \
	  "Sample only the loads that take longer than this (30 with PEBS, and any with IBS).",    \
	  0, latency_set },                                                                        \
	{ user_letter, "all-user", NULL, "Sample user space alone.", AT(sampler.sampling.only_user) }, \
	{ kernel_letter, "all-kernel", NULL, "Sample the kernel alone.", AT(sampler.sampling.only_kernel) }

static const struct option mem_record_options[] = {
	{ .help = "Events" },
	{ 't', "type", "TYPES", "The accesses: load, store, or load,store (the default).",
	  0, types_set, .completion = COMPLETE_CHOICES, .choices = "load store" },
	{ 'p', "phys-data", NULL, "Record physical addresses too.",
	  AT(sampler.sampling.physical_addresses) },
	MEMORY_OPTIONS(0, 'U', 'K'),
	RECORD_OPTIONS,
	{ 0, "off-cpu" },
};

static const struct option c2c_record_options[] = {
	{ .help = "Events" },
	{ 't', "type", "TYPES",
	  "The accesses: load, store, or load,store (the default). Numbers are taken as --tid.",
	  0, types_or_threads_set, .completion = COMPLETE_CHOICES, .choices = "load store",
	  .ours = true },
	{ 0, "phys-data", NULL, "Record physical addresses, which tell each line's NUMA node.",
	  AT(sampler.sampling.physical_addresses), .on_by_default = true },
	MEMORY_OPTIONS('l', 'u', 'k'),
	RECORD_OPTIONS,
	{ 0, "off-cpu" },
};
/* clang-format on */

#define HARDWARE                                                                            \
	"It needs Intel's PEBS or AMD's IBS, which few virtual machines have. IBS samples " \
	"operations of every kind, so it cannot choose loads or stores; its --ldlat is a "  \
	"multiple of 128 up to 2048, from Zen 5 on."

static const struct manual_section mem_record_manual[] = {
	{ "DESCRIPTION",
	  "Samples loads and stores, each with its address, its latency and the level of memory "
	  "that served it, for 'sonde mem report'. The options are those of 'sonde record', but "
	  "-p and -t are as in perf's mem: write --pid and --tid in full." },
	{ "HARDWARE", HARDWARE },
	{ "EXIT STATUS", "That of 'sonde record'." },
	{ "EXAMPLES", "    sonde mem record ./app\n"
		      "    sonde mem record -t load --ldlat 100 -g --pid 1234 sleep 10" },
	{ 0 },
};

static const struct manual_section c2c_record_manual[] = {
	{ "DESCRIPTION",
	  "Samples as 'sonde mem record' does, and adds the CPU and the physical address, for "
	  "'sonde c2c report'. The options are those of 'sonde record', but -u and -k are as in "
	  "perf's c2c: write --uid and --clockid in full. Physical addresses need privilege; "
	  "without it, give --no-phys-data." },
	{ "HARDWARE", HARDWARE },
	{ "EXIT STATUS", "That of 'sonde record'." },
	{ "EXAMPLES", "    sonde c2c record ./app\n"
		      "    sonde c2c record -u -l 60 -a sleep 5" },
	{ 0 },
};

static void memory_settings_cleanup(struct memory_settings *settings)
{
	record_settings_cleanup(&settings->record);
}

static struct error *events_print(void)
{
	AUTO(buffer) struct buffer out = { 0 };

	TRY(memory_events_list("", &out));
	return buffer_write(&out, STDOUT_FILENO, "standard output");
}

/* perf's manuals put record's own options after "--", as in 'c2c record -- -g -a sleep 1'. */
static struct error *arguments_parse(const struct command *self, char **argv,
				     struct memory_settings *settings, struct parsed *ret)
{
	TRY(options_parse(self, argv, settings, ret));
	if (ret->wants_help || !*ret->operands || **ret->operands != '-')
		return NULL;
	return options_parse(&record_command, ret->operands, &settings->record, ret);
}

/* Nobody asked c2c for the physical addresses, which alone may be what needs privilege. */
static struct error *denial_advise(struct error *error)
{
	if (error->cause != EACCES || !error->hint || !strstr(error->hint, "CAP_PERFMON"))
		return error;

	AUTO_FREE char *remedy = TAKE(error->hint);
	return error_hint(error, "%s; or, for your own processes, give --no-phys-data", remedy);
}

/* `argv` starts with the word "record". */
static struct error *memory_record_run(const struct command *self, char **argv, int *status)
{
	bool is_c2c = self == &c2c_record_command;
	AUTO(memory_settings)
	struct memory_settings settings = { record_settings_of(is_c2c ? "c2c" : "mem", argv) };
	struct record_settings *record = &settings.record;
	struct sampling *sampling = &record->sampler.sampling;
	AUTO_FREE char *events = NULL;
	struct parsed parsed;

	sampling->addresses = sampling->weights = true;
	sampling->cpu = sampling->physical_addresses = is_c2c;
	TRY(arguments_parse(self, argv + 1, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	if (settings.lists)
		return events_print();
	record->command = *parsed.operands ? parsed.operands : NULL;
	settings.wish.narrows = sampling->only_user || sampling->only_kernel;
	TRY(memory_events_choose("", &settings.wish, &events));
	TRY(record_set_events(record, events));
	TRY(record_settle(record));
	if (record->dry_run)
		return NULL;

	struct error *error = record_live(record, status);
	return error && is_c2c && sampling->physical_addresses ? denial_advise(error) : error;
}

const struct command mem_record_command = {
	.name = "mem record",
	.summary = "sample loads and stores into perf.data",
	.usage = "[OPTION...] [[--] [VAR=value...] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(mem_record_options),
	.overrides = true,
	.manual = mem_record_manual,
	.run = memory_record_run,
	.sibling = &mem_report_command,
};

const struct command c2c_record_command = {
	.name = "c2c record",
	.sibling = &c2c_report_command,
	.summary = "sample loads and stores, with their CPUs, into perf.data",
	.usage = "[OPTION...] [[--] [VAR=value...] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(c2c_record_options),
	.overrides = true,
	.manual = c2c_record_manual,
	.run = memory_record_run,
};
