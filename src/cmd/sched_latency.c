#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/sched.h"
#include "view/output.h"

struct latency_settings {
	struct replay_settings replay;
	struct latency_wish wish;
	bool json;
};

static void latency_settings_cleanup(struct latency_settings *settings)
{
	id_list_cleanup(&settings->wish.keys);
}

static struct error *set_keys(void *place, const char *text)
{
	static const char *const names[LATENCY_KEYS] = {
		[LATENCY_AVERAGE] = "avg",     [LATENCY_MOST] = "max",
		[LATENCY_SWITCHES] = "switch", [LATENCY_RUNTIME] = "runtime",
		[LATENCY_TID] = "pid",
	};
	AUTO_FREE char *words = string_format("%s", text);
	id_list *keys = place;
	char *rest;

	keys->count = 0;
	for (char *word = strtok_r(words, LIST_SEPARATORS, &rest); word;
	     word = strtok_r(NULL, LIST_SEPARATORS, &rest)) {
		uint32_t key = 0;
		while (key < LATENCY_KEYS && strcmp(word, names[key]) != 0)
			key++;
		if (key == LATENCY_KEYS)
			return error_new("'%s' is not avg, max, switch, runtime or pid", word);
		*VECTOR_ADD(keys) = key;
	}
	return keys->count ? NULL : error_new("the list is empty");
}

static struct error *set_cpu(void *place, const char *text)
{
	uint64_t cpu;

	TRY(parse_integer(text, 0, SCHED_CPUS_MOST - 1, &cpu));
	*(uint32_t *)place = cpu;
	return NULL;
}

#define AT(member) offsetof(struct latency_settings, member)

/* clang-format off */
static const struct option latency_options[] = {
	{ .help = "Input" },
	{ 'i', "input", "FILE", "The recording (perf.data), or - for standard input.",
	  AT(replay.input), option_set_text, .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it.", AT(replay.force) },
	{ 'C', "CPU", "N", "Only the runs on this CPU, and the delays before them.",
	  AT(wish.cpu), set_cpu, .alias = "cpu" },

	{ .help = "Output" },
	{ 's', "sort", "KEYS", "Sort by avg (the default), max, switch, runtime or pid, greatest first.",
	  AT(wish.keys), set_keys, .completion = COMPLETE_CHOICES, .choices = "avg max switch runtime pid" },
	{ 'p', "pids", NULL, "Give each thread a row, and not each name.", AT(wish.by_task) },
	{ 0, "json", NULL, "Print a JSON object for each row.", AT(json), .ours = true },
	SCHED_UNBUILT_OPTIONS,
};
/* clang-format on */

static const struct manual_section latency_manual[] = {
	{ "DESCRIPTION",
	  "Shows how long tasks waited for a CPU when they could have run: after a wakeup, or "
	  "after they were preempted. A delay during which events are missing is unknown. It is "
	  "counted under the table, and is in no average or maximum." },
	{ "EXIT STATUS", SCHED_EXIT_STATUS },
	{ "EXAMPLES", "    sonde sched latency --sort max -p" },
	{ 0 },
};

static struct error *latency_run(const struct command *self, char **argv, int *status)
{
	AUTO(latency_settings) struct latency_settings settings = { .wish.cpu = NO_ID };
	AUTO(sched_reading) struct sched_reading reading = { 0 };
	AUTO(output) struct output output = { 0 };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	TRY(sched_reading_open(&reading, &settings.replay));
	sched_reading_fill(&reading, 0);

	AUTO(latency_rows) latency_rows rows = latency_rows_make(&reading.walk, &settings.wish);
	output_open_paged(&output);
	(settings.json ? sched_latency_json : sched_latency_text)(&output.buffer, &reading.schedule,
								  &rows);
	TRY(output_close(&output));
	if (!rows.count)
		report_note("no task ran%s", settings.wish.cpu == NO_ID ? "" : " on that CPU");
	return sched_reading_finish(&reading);
}

const struct command sched_latency_command = {
	.name = "sched latency",
	.summary = "show each task's average and longest wait for a CPU",
	.usage = "[OPTION...]",
	OPTIONS(latency_options),
	.manual = latency_manual,
	.run = latency_run,
	.sibling = &sched_timehist_command,
};
