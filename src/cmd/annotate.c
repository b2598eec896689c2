#include "cli/conflict.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/commands.h"
#include "cmd/report.h"
#include "view/terminal.h"

struct annotate_settings {
	struct replay_settings replay;
	struct annotating annotating;
	double percent_limit;
	enum choice groups;
	bool source, samples, period, skips_missing, quiet;
	bool stdio, tui, json;
};

struct annotate {
	const struct annotate_settings *settings;
	struct replay *replay;
	struct heat heat;
	struct annotator annotator;
	struct annotation_notes notes;
	struct output output;
	size_t shown, without_code;
};

static struct error *set_percent_type(void *place, const char *text)
{
	static const char *const types[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };
	struct annotation_style *style = place;

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (strcmp(text, types[i]) != 0)
			continue;
		style->is_global = i / 2;
		style->counts_hits = i % 2;
		return NULL;
	}
	return error_new("'%s' is not local-period, local-hits, global-period or global-hits",
			 text);
}

#define AT(member) offsetof(struct annotate_settings, member)

/* clang-format off */
static const struct option annotate_options[] = {
	REPLAY_INPUT_OPTIONS,

	{ .help = "Selection" },
	{ 's', "symbol", "NAME", "Only this function, as SYMBOL does.",
	  AT(annotating.symbol), option_set_once },
	{ 'd', "dsos", "NAMES", "Only functions of these binaries.", AT(replay.modules), replay_set_names },
	{ 0, "percent-limit", "PERCENT", "Leave out functions with a smaller share of all samples.",
	  AT(percent_limit), report_set_percent },
	{ 0, "skip-missing", NULL, "Leave out, in silence, functions whose code is missing.",
	  AT(skips_missing) },
	{ 'C', "cpu", "CPUS", "Only samples on these CPUs.", AT(replay.cpus), replay_set_cpus },
	{ 0, "comms", "NAMES", "Only samples of threads with these names.",
	  AT(replay.comms), replay_set_names, .ours = true },
	{ 0, "pid", "PIDS", "Only samples of these processes.", AT(replay.pids), replay_set_ids, .ours = true },
	{ 0, "tid", "TIDS", "Only samples of these threads.", AT(replay.tids), replay_set_ids, .ours = true },
	{ 0, "time", "RANGES", "Only samples of these times, as in report.",
	  AT(replay.time), time_ranges_set, .ours = true },

	{ .help = "Values" },
	{ 'n', "show-nr-samples", NULL, "Show numbers of samples, and not shares.", AT(samples) },
	{ 0, "show-total-period", NULL, "Show the sums of their periods.", AT(period) },
	{ 0, "percent-type", "TYPE",
	  "Shares are of the function (local) or of everything (global), by period or by hits. The "
	  "default is local-period.",
	  AT(annotating.style), set_percent_type, .completion = COMPLETE_CHOICES,
	  .choices = "local-period local-hits global-period global-hits" },
	{ 0, "group", NULL,
	  "Show events side by side, or not. Those recorded as a group are by default.",
	  AT(groups), .is_choice = true, .on_by_default = true },

	{ .help = "Code and source" },
	{ 0, "source", NULL, "Put lines of source among the instructions, or not.",
	  AT(source), .on_by_default = true },
	{ 'l', "print-line", NULL, "Sum up the hot lines first, and give each hot instruction its line.",
	  AT(annotating.style.sums_lines) },
	{ 'P', "full-paths", NULL, "Show files with their folders.", AT(annotating.style.full_paths) },
	{ 0, "asm-raw", NULL, "Show each instruction's bytes.", AT(annotating.style.shows_bytes) },
	ANNOTATING_OPTIONS,

	{ .help = "Output" },
	{ 0, "stdio", NULL, "Print text, even on a terminal.", AT(stdio) },
	{ 0, "tui", NULL, "Browse the code, which is the default on a terminal.", AT(tui) },
	{ 0, "json", NULL, "Print a JSON object for each function, line and instruction.",
	  AT(json), .ours = true },
	{ 'q', "quiet", NULL, "Leave out the notes on missing code and source.", AT(quiet) },

	{ 'D', "dump-raw-trace" }, { 'm', "modules" }, { 'v', "verbose" }, { 0, "addr2line", "PATH" },
	{ 0, "code-with-type" }, { 0, "data-type", "NAME", .argument = ARGUMENT_ATTACHED },
	{ 0, "demangle" }, { 0, "demangle-kernel" }, { 0, "gtk" }, { 0, "ignore-vmlinux" },
	{ 0, "insn-stat" }, { 0, "itrace", "OPTIONS", .argument = ARGUMENT_ATTACHED },
	{ 0, "objdump", "PATH" }, { 0, "skip-empty" }, { 0, "stdio-color", "WHEN" }, { 0, "stdio2" },
	{ 0, "type-stat" },
};
/* clang-format on */

static const struct manual_section annotate_manual[] = {
	{ "DESCRIPTION",
	  "Shows the instructions of each function that has samples, the hottest first, with the "
	  "share that each instruction took and the lines of source that it came from. SYMBOL "
	  "chooses one function. The code is that of the very build that was recorded; the "
	  "kernel's takes --vmlinux." },
	{ "THE BROWSER",
	  "On a terminal the function is shown in the browser of 'sonde report', where ? lists the "
	  "keys. -l, -q, --group and --skip-missing give text as --stdio does." },
	{ "EXAMPLES", " sonde annotate parse_line\n"
		      " sonde annotate --stdio -l -M intel --percent-limit 5\n"
		      " sonde annotate --prefix ~/src/app --prefix-strip 2 parse_line" },
	{ "EXIT STATUS",
	  "0; 129 for a mistake in the options; 1 if no function's code can be shown, "
	  "or the recording is damaged." },
	{ 0 },
};

static void annotate_settings_cleanup(struct annotate_settings *settings)
{
	replay_settings_cleanup(&settings->replay);
}

static void annotate_cleanup(struct annotate *annotate)
{
	output_cleanup(&annotate->output);
	annotation_notes_cleanup(&annotate->notes);
	annotator_cleanup(&annotate->annotator);
	heat_cleanup(&annotate->heat);
	replay_cleanup(&annotate->replay);
}

static void samples_gather(struct annotate *annotate)
{
	places_coarsen(annotate->replay->places, (struct coarseness){ .unnamed = true });
	for (const struct replayed *next; (next = replay_next(annotate->replay));)
		if (next->record.header->type == PERF_RECORD_SAMPLE)
			heat_add(&annotate->heat, annotate->replay->machine, &next->record,
				 next->selected ? next->leaf.place : NULL);
}

/* Text passes over a function that has neither code nor lines: the note says all there is. */
static struct error *function_print(struct annotate *annotate, struct annotation_view view,
				    const struct hot_function *hot)
{
	const struct annotate_settings *settings = annotate->settings;
	AUTO(annotation)
	struct annotation *annotation =
		annotation_new(&annotate->annotator, &annotate->heat,
			       annotate->replay->events->count, hot->function->module, hot->offset);

	*(annotation->fault ? &annotate->without_code : &annotate->shown) += 1;
	if (annotation->fault && settings->skips_missing)
		return NULL;
	view.annotation = annotation;
	if (!settings->quiet)
		annotation_notes_add(&annotate->notes, annotation, settings->source);
	if (settings->json)
		return annotation_json(&annotate->output, &view);
	if (annotation->fault && !annotation->lines.count)
		return NULL;
	return annotation_text(&annotate->output, &view);
}

static struct error *table_print(struct annotate *annotate, size_t first, size_t count)
{
	const struct annotate_settings *settings = annotate->settings;
	const struct replay *replay = annotate->replay;
	struct annotation_view view = {
		&settings->annotating.style, NULL, &annotate->heat,
		(const struct perf_event *const *)&replay->events->items[first], count
	};
	AUTO(hot_functions)
	hot_functions functions = heat_functions(&annotate->heat, replay->places, first, count);
	uint64_t whole = heat_total(&annotate->heat, first).period;

	if (settings->json)
		annotation_json_start(&annotate->output, &view);
	VECTOR_EACH(hot, &functions)
		if (percent_of(hot->weight.period, whole) >= settings->percent_limit &&
		    annotating_wants(&settings->annotating, replay->places, hot->function))
			TRY(function_print(annotate, view, hot));
	return NULL;
}

static struct error *tables_print(struct annotate *annotate)
{
	const struct perf_events *events = annotate->replay->events;

	output_open_paged(&annotate->output);
	for (size_t first = 0, count; first < events->count; first += count) {
		count = report_table_size(events, annotate->settings->groups, first);
		TRY(table_print(annotate, first, count));
	}
	TRY(output_close(&annotate->output));
	annotation_notes_end(&annotate->notes);
	return buffer_write(&annotate->notes.text, STDERR_FILENO, "standard error");
}

static struct error *emptiness_explain(struct annotate *annotate)
{
	const struct annotate_settings *settings = annotate->settings;
	struct hot_function hottest;
	size_t event;

	if (annotate->without_code)
		return error_new("there is no code to show");
	TRY(annotating_find(&settings->annotating, annotate->replay, &annotate->heat, &event,
			    &hottest));
	return error_new("no function has the %g%% that --percent-limit asks for",
			 settings->percent_limit);
}

static struct error *annotate_print(const struct annotate_settings *settings)
{
	AUTO(annotate) struct annotate annotate = { settings };

	TRY(replay_open(&settings->replay, &annotate.replay));
	annotate.annotator = annotating_start(&settings->annotating, annotate.replay->facts,
					      &settings->replay.search);
	annotate.annotator.without_lines =
		!settings->source && !settings->annotating.style.sums_lines;
	samples_gather(&annotate);
	TRY(tables_print(&annotate));
	TRY(replay_finish(annotate.replay));
	return annotate.shown ? NULL : emptiness_explain(&annotate);
}

static struct error *annotate_browse(const struct annotate_settings *settings)
{
	return report_tables(&(struct report_settings){
		.replay = settings->replay,
		.annotating = settings->annotating,
		.starts_at_code = true,
		.layout.sort = "dso,sym",
		.percent_limit = settings->percent_limit,
		.children = CHOICE_OFF,
		.inlines = CHOICE_OFF,
		.skips_empty = true,
		.tui = true,
	});
}

/* The option that asks for what only text has, or NULL. */
static const char *text_option(const struct annotate_settings *settings)
{
	const struct conflict options[] = {
		{ settings->stdio, "--stdio" },
		{ settings->json, "--json" },
		{ settings->annotating.style.sums_lines, "-l" },
		{ settings->quiet, "-q" },
		{ settings->skips_missing, "--skip-missing" },
		{ settings->groups == CHOICE_ON, "--group" },
	};

	return CONFLICTS_FIRST(options);
}

static struct error *settings_settle(struct annotate_settings *settings, char **operands)
{
	struct annotating *annotating = &settings->annotating;

	if (*operands && (operands[1] || annotating->symbol))
		return error_status(error_hint(error_new("only one function can be named"),
					       "name none for all; give a recording with -i FILE"),
				    STATUS_USAGE);
	if (settings->samples && settings->period)
		return error_status(
			error_new("-n and --show-total-period each say what to show: give one"),
			STATUS_USAGE);
	annotating->symbol = *operands ?: annotating->symbol;
	annotating->style.hides_source = !settings->source;
	annotating->style.value = settings->samples  ? SHOWS_SAMPLES
				  : settings->period ? SHOWS_PERIOD
						     : SHOWS_PERCENT;
	TRY(annotating_check(annotating));
	return terminal_choose(text_option(settings), &settings->tui);
}

static struct error *annotate_run(const struct command *self, char **argv, int *status)
{
	AUTO(annotate_settings)
	struct annotate_settings settings = { .replay.weighs = true, .source = true };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(settings_settle(&settings, parsed.operands));
	return settings.tui ? annotate_browse(&settings) : annotate_print(&settings);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show which instructions and lines of a function are hot",
	.usage = "[OPTION...] [SYMBOL]",
	.mixes_operands = true,
	OPTIONS(annotate_options),
	.manual = annotate_manual,
	.run = annotate_run,
};
