#include "cmd/diff.h"

#include <math.h>

#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/report.h"

static const char *const method_names[] = {
	[METHOD_DELTA] = "delta",
	[METHOD_DELTA_ABS] = "delta-abs",
	[METHOD_RATIO] = "ratio",
};

static struct error *weights_parse(const char *text, int64_t weights[SIDES])
{
	char *end = NULL;

	if (*text == ':')
		weights[BEFORE] = strtoll(text + 1, &end, 10);
	if (end && *end == ',')
		weights[AFTER] = strtoll(end + 1, &end, 10);
	if (!end || *end || !weights[BEFORE] || !weights[AFTER])
		return error_new("wdiff needs two whole weights that are not 0, as in wdiff:1,2");
	return NULL;
}

static struct error *set_method(void *place, const char *text)
{
	struct computation *how = place;

	for (how->method = METHOD_DELTA; how->method < COUNT_OF(method_names); how->method++)
		if (!strcmp(text, method_names[how->method]))
			return NULL;
	how->method = METHOD_WEIGHTED;
	if (!strncmp(text, "wdiff", strlen("wdiff")))
		return weights_parse(text + strlen("wdiff"), how->weights);
	if (!strcmp(text, "cycles"))
		return error_new("perf's 'cycles' is not in sonde yet");
	return error_new("'%s' is not delta, delta-abs, ratio or wdiff:W1,W2", text);
}

static struct error *set_order(void *place, const char *text)
{
	struct diff_settings *settings = place;
	uint64_t side;

	TRY(parse_integer(text, BEFORE, AFTER, &side));
	settings->style.how.by_baseline = side == BEFORE;
	settings->wants_perfs_table = true;
	return NULL;
}

static struct error *set_percentage(void *place, const char *text)
{
	struct diff_settings *settings = place;

	settings->wants_perfs_table = true;
	return report_set_percentage(&settings->style.how.relative, text);
}

static struct error *set_limit(void *place, const char *text)
{
	return parse_percent(text, INFINITY, place);
}

/* Shares serve both recordings. Seconds without a colon would cut only the first, as in perf. */
static struct error *set_times(void *place, const char *text)
{
	struct diff_settings *settings = place;
	char *texts[SIDES];

	if (settings->time_text)
		return error_new("give all the ranges at once");
	texts[BEFORE] = settings->time_text = string_format("%s", text);
	texts[AFTER] = strchrnul(texts[BEFORE], ':');
	if (*texts[AFTER])
		*texts[AFTER]++ = '\0';
	else if (strchr(text, '%') || !*text)
		texts[AFTER] = texts[BEFORE];
	else
		return error_hint(error_new("each recording has seconds of its own"),
				  "give START,END:START,END, or end with a colon for all of AFTER");
	for (enum side side = BEFORE; side < SIDES; side++)
		if (*texts[side] || !*text)
			TRY(time_ranges_set(&settings->times[side], texts[side]));
	return NULL;
}

#define OWN(member) offsetof(struct diff_settings, member)
#define AT(member) OWN(reading.member)
#define WHOLE 0

/* clang-format off */
static const struct option diff_options[] = {
	{ .help = "Input" },
	{ 'f', "force", NULL, "Read the recordings whoever owns them.", AT(replay.force) },
	{ 0, "symfs", "FOLDER", "Look for binaries under this folder.",
	  AT(replay.search.symfs), replay_set_symfs, .completion = COMPLETE_FILE },
	{ 0, "kallsyms", "FILE", "Take the kernel's names from this copy of /proc/kallsyms.",
	  AT(replay.search.kallsyms), option_set_text, .completion = COMPLETE_FILE },

	{ .help = "Selection" },
	{ 'e', "event", "NAME", "Only this event.", OWN(reading), reading_set_event, .ours = true },
	{ 'C', "comms", "NAMES", "Only threads with these names.", AT(replay.comms), replay_set_names },
	{ 'd', "dsos", "NAMES", "Only these binaries.", AT(replay.modules), replay_set_names },
	{ 'S', "symbols", "NAMES", "Only these functions.", AT(replay.symbols), replay_set_names },
	{ 0, "pid", "PIDS", "Only these processes.", AT(replay.pids), replay_set_ids },
	{ 0, "tid", "TIDS", "Only these threads.", AT(replay.tids), replay_set_ids },
	{ 0, "cpu", "CPUS", "Only these CPUs.", AT(replay.cpus), replay_set_cpus },
	{ 0, "time", "RANGES",
	  "Only shares of each recording, as 0%-50%; or seconds of each, as START,END:START,END.",
	  WHOLE, set_times },
	WEIGHING_OPTIONS,

	{ .help = "Output" },
	{ 's', "sort", "KEYS",
	  "Make a row for each value of these (dso,sym), or with + add them: comm, dso, sym, cpu, "
	  "srcline, srcfile, cgroup and trace.",
	  OWN(sort), report_set_columns },
	{ 'b', "baseline-only", NULL, "Only rows that both recordings have.", OWN(style.how.only_pairs) },
	{ 'q', "quiet", NULL, "Leave out the titles and headings.", OWN(style.quiet) },
	{ 't', "field-separator", "TEXT", "Put this between columns.",
	  OWN(style.separator), report_set_separator },
	{ 0, "json", NULL, "Print a JSON object for each row.", OWN(json), .ours = true },
	{ 0, "html", "FILE", "Also write a page whose flame graph shows the change.",
	  OWN(html), option_set_text, .completion = COMPLETE_FILE, .ours = true },
	{ 0, "fail-above", "PERCENT", "Exit with 2 if the total grew by more than this, beyond noise.",
	  OWN(fail_above), set_limit, .ours = true },

	{ .help = "Each of these gives perf's table" },
	{ 'c', "compute", "METHOD",
	  "Show the change in a row's share (delta, or delta-abs to order by its size), the ratio of "
	  "its periods (ratio), or their weighted difference (wdiff:W1,W2).",
	  OWN(style.how), set_method, .completion = COMPLETE_CHOICES,
	  .choices = "delta delta-abs ratio wdiff" },
	{ 'p', "period", NULL, "Show the periods too.", OWN(style.periods) },
	{ 'F', "formula", NULL, "Show how each value was computed.", OWN(style.formula) },
	{ 'o', "order", "N", "Order the rows by the baseline (0), or by the value (1).", WHOLE, set_order },
	{ 0, "percentage", "HOW", "Shares are of all samples (absolute), or of those selected (relative).",
	  WHOLE, set_percentage, .completion = COMPLETE_CHOICES, .choices = "absolute relative" },

	{ 'D', "dump-raw-trace" }, { 'm', "modules" }, { 'v', "verbose" }, { 0, "cycles-hist" },
	{ 0, "stream" },
};
/* clang-format on */

static const struct manual_section diff_manual[] = {
	{ "DESCRIPTION",
	  "Shows what each function cost in two recordings, and marks with ~ a change that "
	  "sampling alone could explain. Costs are absolute, so a function does not seem to "
	  "shrink because another grew. BEFORE is perf.data.old and AFTER is perf.data, unless "
	  "they are given; one name alone is AFTER." },
	{ "EXAMPLES", " sonde diff old.data new.data\n"
		      " sonde diff --html change.html old.data new.data\n"
		      " sonde diff --fail-above 10 -S parse_line old.data new.data" },
	{ "EXIT STATUS",
	  "0; 2 for a regression beyond --fail-above; 129 for a mistake in the options; 1 if a "
	  "recording cannot be read or is damaged, or the two cannot be compared." },
	{ 0 },
};

static void diff_settings_cleanup(struct diff_settings *settings)
{
	replay_settings_cleanup(&settings->reading.replay);
	time_ranges_cleanup(&settings->times[BEFORE]);
	time_ranges_cleanup(&settings->times[AFTER]);
	free(settings->time_text);
}

static struct error *diff_settle(struct diff_settings *settings, char **operands)
{
	struct diff_style *style = &settings->style;

	if (operands[0] && operands[1] && operands[2])
		return error_new(
			"perf's comparison of more than two recordings is not in sonde yet");
	settings->paths[BEFORE] = operands[0] && operands[1] ? *operands++ : "perf.data.old";
	settings->paths[AFTER] = *operands ?: "perf.data";

	if (!style->how.method && (settings->wants_perfs_table || style->periods || style->formula))
		style->how.method = METHOD_DELTA_ABS;
	if (settings->json && (style->how.method || style->quiet || style->separator))
		return error_new("-c, -p, -F, -o, --percentage, -q and -t have no JSON form");
	if (settings->html && (!*settings->html || !strcmp(settings->html, "-")))
		return error_new("--html needs the name of a file");
	if (settings->html &&
	    (input_is_pipe(settings->paths[BEFORE]) || input_is_pipe(settings->paths[AFTER])))
		return error_hint(
			error_new("--html reads each recording twice, so not from a pipe"),
			"save it to a file first");
	return NULL;
}

static struct error *diff_run(const struct command *self, char **argv, int *status)
{
	AUTO(diff_settings)
	struct diff_settings settings = { .reading.replay.weighs = true, .fail_above = -1 };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);

	struct error *mistake = diff_settle(&settings, parsed.operands);
	if (mistake)
		return error_status(mistake, STATUS_USAGE);
	if (settings.html)
		TRY(reader_protect(settings.html));
	return diff_compare(&settings, status);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what changed between two recordings",
	.usage = "[OPTION...] [[BEFORE] AFTER]",
	.mixes_operands = true,
	OPTIONS(diff_options),
	.manual = diff_manual,
	.run = diff_run,
};
