#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/replay.h"
#include "cmd/stat.h"
#include "datafile/reader.h"
#include "datafile/totals.h"

struct stat_report_settings {
	const char *input;
	bool force;
	struct stat_printing printing;
};

#define AT(member) offsetof(struct stat_report_settings, member)

/* clang-format off */
static const struct option stat_report_options[] = {
	{ 'i', "input", "FILE", "The recording (perf.data).",
	  AT(input), option_set_text, .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it.", AT(force) },
	STAT_PRINTING_OPTIONS,
	{ 'A', "no-aggr" }, { 0, "per-core" }, { 0, "per-die" }, { 0, "per-node" }, { 0, "per-socket" },
	{ 0, "per-cache" }, { 0, "per-cluster" }, { 0, "per-thread" },
};
/* clang-format on */

static const struct manual_section stat_report_manual[] = {
	{ "DESCRIPTION",
	  "Prints the totals that 'sonde record --counts' stored beside its samples, "
	  "as 'sonde stat' does, to standard error." },
	{ "EXAMPLES", "    sonde record --counts -g ./app\n"
		      "    sonde stat report" },
	{ 0 },
};

static struct error *totals_read(struct reader *reader, struct totals *totals)
{
	const struct facts *facts = reader_facts(reader);

	if (facts->totals.size)
		return totals_decode(buffer_bytes(&facts->totals), totals)
			       ? NULL
			       : error_new("the recording's counts are damaged");
	TRY(reader_check(reader));
	return error_hint(error_new("the recording holds no counts of sonde's"),
			  "make it with 'sonde record --counts'");
}

static struct error *stat_report_run(const struct command *self, char **argv, int *status)
{
	struct stat_report_settings settings = { "perf.data", .printing = { .groups_digits = true,
									    .scales = true } };
	AUTO(reader) struct reader *reader = NULL;
	AUTO(totals) struct totals totals = { 0 };
	AUTO(output) struct output output = { 0 };
	struct parsed parsed;

	/* Options may come on either side of the word "report". */
	TRY(options_parse(self, argv, &settings, &parsed));
	if (!parsed.wants_help)
		TRY(options_parse(self, parsed.operands + 1, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	TRY(reader_open(settings.input, settings.force, &reader));
	TRY(totals_read(reader, &totals));
	TRY(stat_output_open(&settings.printing, &output));

	AUTO(sheet) struct sheet sheet = { &totals.events, .unscaled = !settings.printing.scales };
	sheet_add_run(&sheet, &totals.counts);
	settings.printing.style.shows_usage = true;
	stat_output_begin(&settings.printing, &output);
	stat_totals_add(&output.buffer, &settings.printing.style, &sheet, totals.subject, false);
	return output_close(&output);
}

const struct command stat_report_command = {
	.name = "stat report",
	.summary = "print the counts that a recording holds",
	.usage = "[OPTION...]",
	OPTIONS(stat_report_options),
	.manual = stat_report_manual,
	.run = stat_report_run,
};
