#include <inttypes.h>

#include "analysis/memory_keys.h"
#include "base/escape.h"
#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/memory.h"
#include "cmd/report.h"

struct mem_report_settings {
	struct report_settings report; /* first, for the rows that it shares */
	bool only_stores, physical, page_sizes, dumps;
};

static struct error *set_operations(void *place, const char *text)
{
	AUTO_FREE char *copy = string_format("%s", text);
	bool loads = false, stores = false;
	char *rest = copy;

	for (char *word; (word = strtok_r(rest, LIST_SEPARATORS, &rest));) {
		if (!strcmp(word, "load"))
			loads = true;
		else if (!strcmp(word, "store"))
			stores = true;
		else
			return error_new("'%s' is neither load nor store", word);
	}
	*(bool *)place = !loads;
	return loads || stores ? NULL : error_new("the list is empty");
}

#define AT(member) offsetof(struct report_settings, member)
#define OWN(member) offsetof(struct mem_report_settings, member)

/* clang-format off */
static const struct option mem_report_options[] = {
	REPLAY_OPTIONS,
	REPORT_SHARE_OPTIONS,

	{ .help = "Columns" },
	{ 's', "sort", "KEYS",
	  "Make a row for each value of these, or with + add them: local_weight, weight, mem, snoop, "
	  "tlb, locked, blocked, symbol_daddr, dso_daddr, symbol_iaddr, dcacheline, phys_daddr, "
	  "data_page_size, local_ins_lat, ins_lat, and the keys of 'sonde report'.",
	  AT(layout.sort), report_set_columns },
	{ 'F', "fields", "LIST",
	  "Show these first, or with + add them: the keys, and overhead, sample and period.",
	  AT(layout.fields), report_set_columns },
	{ 't', "type", "KINDS",
	  "What was recorded: load, store or both. With store, leave out the columns of loads.",
	  OWN(only_stores), set_operations, .completion = COMPLETE_CHOICES, .choices = "load store" },
	{ 'p', "phys-data", NULL, "Show physical addresses.", OWN(physical) },
	{ 0, "data-page-size", NULL, "Show the sizes of the data's pages.", OWN(page_sizes) },
	{ 'n', "show-nr-samples", NULL, "Show the number of samples, or not.",
	  AT(layout.samples), .on_by_default = true },
	REPORT_VIEW_OPTIONS,
	{ 'x', "field-separator", "TEXT", "Put this between columns.",
	  AT(style.separator), report_set_separator },
	{ 'D', "dump-raw-samples", NULL, "Print a line for each sample, and no table.", OWN(dumps) },
	{ 0, "header", NULL, "First say where and how it was recorded.", AT(header) },

	{ 'U', "hide-unresolved" }, { 'v', "verbose" }, { 0, "hierarchy" }, { 'T', "type-profile" },
};
/* clang-format on */

static const struct manual_section mem_report_manual[] = {
	{ "DESCRIPTION",
	  "Sums sampled loads and stores into rows, by where they found their data and what that "
	  "data was. A row's Overhead is its share of the latency, and a sample without a latency "
	  "counts as 1. It is 'sonde report --mem-mode -n'." },
	{ "EXAMPLES", " sonde mem report -s mem\n"
		      " sonde mem report -s symbol_daddr,sym" },
	{ 0 },
};

static void mem_report_settings_cleanup(struct mem_report_settings *settings)
{
	report_settings_cleanup(&settings->report);
}

static void sample_dump(struct buffer *out, const struct mem_report_settings *settings,
			struct places *places, const struct replayed *next)
{
	const struct sample *sample = &next->record.sample;
	const struct place *place = next->leaf.place;
	struct function *function = place_function(places, place);
	const char *gap = settings->report.style.separator ?: " ";
	int digits = settings->report.style.separator ? 0 : 16;

	buffer_printf(out, "%*d%s%*d%s0x%0*" PRIx64 "%s0x%0*" PRIx64 "%s", digits ? 5 : 0,
		      (int)next->record.pid, gap, digits ? 5 : 0, (int)next->record.tid, gap,
		      digits, sample->ip, gap, digits, sample->address, gap);
	if (settings->physical)
		buffer_printf(out, "0x%016" PRIx64 "%s", sample->physical_address, gap);
	if (settings->page_sizes) {
		page_size_describe(out, sample->data_page_size);
		buffer_add_string(out, gap);
	}
	buffer_printf(out, "%*" PRIu64 "%s0x%" PRIx64 "%s", digits ? 5 : 0,
		      sample_latencies(&next->record).access, gap, sample->data_source, gap);
	escape_message(out, bytes_of(place->module ? place->module->path : "???"));
	buffer_add_char(out, ':');
	escape_message(out, bytes_of(function ? function_name(places, function) : "???"));
	buffer_add_char(out, '\n');
}

static struct error *samples_dump(const struct mem_report_settings *settings)
{
	AUTO(replay) struct replay *replay = NULL;
	AUTO(output) struct output output = { 0 };

	if (settings->report.json || settings->report.tui || settings->report.header)
		return error_status(error_new("-D cannot be used with --json, --tui or --header"),
				    STATUS_USAGE);
	TRY(replay_open(&settings->report.replay, &replay));
	TRY(accesses_check(replay->events));
	output_open_paged(&output);
	buffer_printf(&output.buffer, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		      settings->physical ? "PHYS ADDR, " : "",
		      settings->page_sizes ? "DATA PAGE SIZE, " : "");
	for (const struct replayed *next; (next = replay_next(replay));) {
		if (next->record.header->type == PERF_RECORD_SAMPLE && next->selected)
			sample_dump(&output.buffer, settings, replay->places, next);
		TRY(output_relieve(&output));
	}
	TRY(output_close(&output));
	return replay_finish(replay);
}

static struct error *mem_report_run(const struct command *self, char **argv, int *status)
{
	AUTO(mem_report_settings) struct mem_report_settings settings = { report_defaults() };
	struct report_settings *report = &settings.report;
	struct parsed parsed;

	report->replay.weighs = false;
	report->memory_mode = report->layout.samples = true;
	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	if (settings.dumps)
		return samples_dump(&settings);

	AUTO_FREE char *keys =
		string_format("%s%s%s", settings.only_stores ? STORE_KEYS : ACCESS_KEYS,
			      settings.physical ? ",phys_daddr" : "",
			      settings.page_sizes ? ",data_page_size" : "");
	report->layout.usual_keys = keys;
	return report_show(report, &parsed);
}

const struct command mem_report_command = {
	.name = "mem report",
	.summary = "show where sampled loads and stores found their data",
	.usage = "[OPTION...]",
	OPTIONS(mem_report_options),
	.manual = mem_report_manual,
	.run = mem_report_run,
};
