#include "cmd/report.h"

#include <math.h>

#include "base/parse.h"
#include "base/suggest.h"
#include "cli/conflict.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/commands.h"
#include "view/terminal.h"

#define MOST_WIDTH 4096

struct error *report_set_percent(void *place, const char *text)
{
	return parse_percent(text, 100, place);
}

/* As in perf, it is the threshold of call graphs too, until a later -g gives another. */
struct error *report_set_percent_limit(void *place, const char *text)
{
	struct report_settings *settings = place;

	TRY(report_set_percent(&settings->percent_limit, text));
	settings->graph.settings.threshold = settings->percent_limit;
	return NULL;
}

enum graph_aspect {
	ASPECT_MODE,
	ASPECT_ORDER,
	ASPECT_GRAIN,
	ASPECT_VALUE,
	ASPECT_BRANCHES,
};

/* In the order in which abbreviations are tried. */
static const struct graph_word {
	const char *name;
	enum graph_aspect aspect;
	int value;
} graph_words[] = {
	{ "none", ASPECT_MODE, GRAPH_NONE },	    { "graph", ASPECT_MODE, GRAPH_TREE },
	{ "flat", ASPECT_MODE, GRAPH_FLAT },	    { "fractal", ASPECT_MODE, GRAPH_FRACTAL },
	{ "folded", ASPECT_MODE, GRAPH_FOLDED },    { "caller", ASPECT_ORDER, CHOICE_ON },
	{ "callee", ASPECT_ORDER, CHOICE_OFF },	    { "function", ASPECT_GRAIN, GRAIN_FUNCTION },
	{ "address", ASPECT_GRAIN, GRAIN_ADDRESS }, { "srcline", ASPECT_GRAIN, GRAIN_LINE },
	{ "percent", ASPECT_VALUE, GRAPH_PERCENT }, { "period", ASPECT_VALUE, GRAPH_PERIOD },
	{ "count", ASPECT_VALUE, GRAPH_COUNT },	    { "branch", ASPECT_BRANCHES },
};

static struct error *graph_word_apply(struct report_settings *settings, const char *typed)
{
	struct suggestion suggestion = { .typed = typed };

	for (const struct graph_word *word = graph_words;
	     word < graph_words + COUNT_OF(graph_words); word++) {
		suggestion_consider(&suggestion, word->name);
		if (strncmp(word->name, typed, strlen(typed)) != 0)
			continue;
		if (word->aspect == ASPECT_MODE)
			settings->graph.settings.mode = word->value;
		else if (word->aspect == ASPECT_ORDER)
			settings->graph.from_callers = word->value;
		else if (word->aspect == ASPECT_GRAIN)
			settings->graph.grain = word->value;
		else if (word->aspect == ASPECT_BRANCHES)
			settings->replay.wants_branch_history = true;
		else
			settings->style.graph_value = word->value;
		return NULL;
	}

	struct error *error = error_new("'%s' is not a way to show call graphs", typed);
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
			       : error_hint(error, "'sonde report -h' lists them");
}

struct error *report_set_graph(void *place, const char *text)
{
	AUTO_FREE char *copy = string_format("%s", text ?: "");
	struct report_settings *settings = place;
	size_t numbers = 0;
	char *rest = copy;

	settings->graph.was_given = true;
	for (char *word; (word = strtok_r(rest, LIST_SEPARATORS, &rest));) {
		if (!strchr("0123456789.-", *word))
			TRY(graph_word_apply(settings, word));
		else if (++numbers == 1)
			TRY(report_set_percent(&settings->graph.settings.threshold, word));
		else if (numbers == 2)
			TRY(parse_integer(word, 0, UINT32_MAX, &settings->style.print_limit));
		else
			return error_new(
				"'%s' is a third number, after the threshold and the limit", word);
	}
	return NULL;
}

struct error *report_set_columns(void *place, const char *text)
{
	if (!text[strspn(text, LIST_SEPARATORS "+")])
		return error_new("the list is empty");
	return option_set_text(place, text);
}

struct error *report_set_separator(void *place, const char *text)
{
	if (!*text || *text == '.')
		return error_hint(error_new("'%s' cannot be the separator", text),
				  "a dot stands for a separator that is part of a name");
	return option_set_text(place, text);
}

struct error *report_set_widths(void *place, const char *text)
{
	AUTO_FREE char *copy = string_format("%s", text);
	id_list *widths = place;
	char *rest = copy;

	widths->count = 0;
	for (char *word; (word = strtok_r(rest, LIST_SEPARATORS, &rest));) {
		uint64_t width;
		TRY(parse_integer(word, 0, MOST_WIDTH, &width));
		*VECTOR_ADD(widths) = width;
	}
	return widths->count ? NULL : error_new("the list is empty");
}

struct error *report_set_percentage(void *place, const char *text)
{
	*(bool *)place = !strcmp(text, "relative");
	if (!*(bool *)place && strcmp(text, "absolute") != 0)
		return error_new("'%s' is neither relative nor absolute", text);
	return NULL;
}

struct error *report_set_quantum(void *place, const char *text)
{
	uint64_t *quantum = place;

	TRY(parse_duration(text, quantum));
	if (!text[strspn(text, "0123456789 ")])
		*quantum /= MILLISECOND;
	return *quantum ? NULL : error_new("'%s' is less than a nanosecond", text);
}

#define AT(member) offsetof(struct report_settings, member)

/* clang-format off */
static const struct option report_options[] = {
	REPLAY_OPTIONS,
	WEIGHING_OPTIONS,
	{ 'p', "parent", "REGEX", "Add a column for the caller whose name matches.",
	  AT(parent), option_set_text },
	{ 'x', "exclude-other", NULL, "Only samples that have such a caller.", AT(needs_parent) },
	REPORT_SHARE_OPTIONS,

	{ .help = "Columns" },
	{ 's', "sort", "KEYS",
	  "Make a row for each value of these (comm,dso,sym), or with + add them: comm, pid, tid, "
	  "tgid, dso, sym, parent, cpu, srcline, srcfile, time, cgroup, trace, and a tracepoint's "
	  "fields.",
	  AT(layout.sort), report_set_columns },
	{ 'F', "fields", "LIST",
	  "Show these first, or with + add them: the keys, and overhead, overhead_children, "
	  "overhead_sys, overhead_us, sample and period.",
	  AT(layout.fields), report_set_columns },
	{ 0, "children", NULL, "Count each sample for its callers too, or not.",
	  AT(children), .is_choice = true, .on_by_default = true },
	{ 'n', "show-nr-samples", NULL, "Show the number of samples.", AT(layout.samples) },
	REPORT_VIEW_OPTIONS,
	{ 't', "field-separator", "TEXT", "Put this between columns.",
	  AT(style.separator), report_set_separator },

	{ .help = "Branches and memory" },
	{ 'b', "branch-stack", NULL,
	  "Make rows of the samples' branches, or not. It is the default if they were recorded. "
	  "The keys are dso_from, dso_to, symbol_from, symbol_to, srcline_from, srcline_to, "
	  "addr_from, addr_to, mispredict, cycles, abort and in_tx.",
	  AT(branches), .is_choice = true, .on_by_default = true },
	{ 0, "branch-history", NULL, "Show the branches that led to each source line, as its call graph.",
	  AT(branch_history) },
	STITCH_OPTION,
	ITRACE_OPTION,
	{ 0, "mem-mode", NULL, "Weigh samples by their latency, with the keys of 'sonde mem report'.",
	  AT(memory_mode) },

	{ .help = "Code, in the browser" },
	ANNOTATING_OPTIONS,

	{ .help = "The file itself" },
	{ 0, "header", NULL, "First say where and how it was recorded.", AT(header) },
	{ 0, "header-only", NULL, "Say only that.", AT(header_only) },
	{ 0, "stats", NULL, "Count its records by type.", AT(stats) },
	{ 'D', "dump-raw-trace", NULL, "Show each record, with its bytes.", AT(dump) },

	{ 'I', "show-info" },
	{ 'm', "modules" }, { 'T', "threads" }, { 'U', "hide-unresolved" }, { 'v', "verbose" },
	{ 0, "asm-raw" }, { 0, "demangle" }, { 0, "demangle-kernel" },
	{ 0, "disable-order" }, { 0, "group-sort-idx", "N" }, { 0, "gtk" }, { 'H', "hierarchy" },
	{ 0, "ignore-callees", "REGEX" }, { 0, "ignore-vmlinux" },
	{ 0, "mmaps" }, { 0, "addr2line", "PATH" }, { 0, "addr2line-style", "STYLE" },
	{ 0, "parallelism", "LEVELS" }, { 0, "unwind-style", "STYLE" },
	{ 0, "objdump", "PATH" }, { 0, "percent-type", "TYPE" },
	{ 0, "pretty", "STYLE" }, { 0, "raw-trace" }, { 0, "samples", "N" },
	{ 0, "show-on-off-events" }, { 0, "show-ref-call-graph" }, { 0, "socket-filter", "N" },
	{ 0, "source" }, { 0, "stdio-color", "WHEN" },
	{ 0, "switch-off", "EVENT" }, { 0, "switch-on", "EVENT" }, { 0, "symbol-filter", "TEXT" },
	{ 0, "tasks" }, { 0, "total-cycles" },
};
/* clang-format on */

static const struct manual_section report_manual[] = {
	{ "DESCRIPTION",
	  "Sums the samples of a recording into rows, with the largest share first, in the layout "
	  "of 'perf report --stdio'. If the samples have stacks, a row's Children is the share of "
	  "those that have it anywhere in theirs, and its call graph follows it. A stack that does "
	  "not reach its root has a frame named [cut] there." },
	{ "THE BROWSER",
	  "On a terminal the rows are shown in a browser, where ? lists the keys. An option that "
	  "lays out text, such as -t, -w, -q, --header, --group or -g folded, gives text as "
	  "--stdio does." },
	{ "EXAMPLES", " sonde report --no-children -g none\n"
		      " sonde report -s srcline -S parse_line\n"
		      " sonde report --no-children -s comm -g folded,0,caller,count" },
	{ "EXIT STATUS",
	  "0; 129 for a mistake in the options; 1 if the recording cannot be read, or "
	  "is damaged. What can be recovered is reported first." },
	{ 0 },
};

void report_settings_cleanup(struct report_settings *settings)
{
	replay_settings_cleanup(&settings->replay);
	id_list_cleanup(&settings->style.widths);
}

/* The option that asks for what only text has, or NULL. */
static const char *text_option(const struct report_settings *settings)
{
	enum graph_mode mode = settings->graph.settings.mode;
	const struct conflict options[] = {
		{ settings->stdio, "--stdio" },
		{ settings->json, "--json" },
		{ settings->header || settings->header_only, "--header" },
		{ settings->stats, "--stats" },
		{ settings->dump, "-D" },
		{ settings->style.quiet, "-q" },
		{ settings->style.separator, "-t" },
		{ settings->style.widths.count, "-w" },
		{ settings->groups == CHOICE_ON, "--group" },
		{ mode == GRAPH_FLAT, "-g flat" },
		{ mode == GRAPH_FOLDED, "-g folded" },
	};

	return CONFLICTS_FIRST(options);
}

struct report_settings report_defaults(void)
{
	return (struct report_settings){
		.replay.weighs = true,
		.graph.settings = { GRAPH_TREE, .grain = GRAIN_FUNCTION, .threshold = 0.5 },
		.skips_empty = true,
	};
}

static struct error *modes_settle(struct report_settings *settings)
{
	if (settings->branch_history) {
		settings->replay.wants_branch_history = true;
		settings->graph.settings.grain = GRAIN_ADDRESS;
		settings->layout.usual_keys = "srcline,symbol,dso";
	}
	settings->graph.settings.grain = settings->graph.grain ?: settings->graph.settings.grain;
	if (settings->branches == CHOICE_ON && settings->memory_mode)
		return error_status(error_new("-b and --mem-mode cannot be used together"),
				    STATUS_USAGE);
	return NULL;
}

struct error *report_show(struct report_settings *settings, const struct parsed *parsed)
{
	bool shows_file = settings->header_only || settings->stats || settings->dump;

	if (settings->json && (shows_file || settings->header || settings->style.separator ||
			       settings->style.widths.count))
		return error_status(error_new("-t, -w, --header, --stats and -D have no JSON form"),
				    STATUS_USAGE);
	TRY(modes_settle(settings));
	TRY(annotating_check(&settings->annotating));
	TRY(terminal_choose(text_option(settings), &settings->tui));
	if (shows_file)
		return report_file(settings, parsed);
	if (!settings->tui)
		annotating_note(parsed);
	if (!settings->graph.settings.mode && !settings->parent && !settings->needs_parent)
		options_note_idle(parsed, "inverted", "-g none shows no call graphs");
	return report_tables(settings);
}

static struct error *report_run(const struct command *self, char **argv, int *status)
{
	AUTO(report_settings) struct report_settings settings = report_defaults();
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	return report_show(&settings, &parsed);
}

const struct command report_command = {
	.name = "report",
	.summary = "show where the samples of a recording fell",
	.usage = "[OPTION...]",
	OPTIONS(report_options),
	.manual = report_manual,
	.run = report_run,
};
