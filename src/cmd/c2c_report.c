#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/memory.h"
#include "cmd/replay.h"
#include "view/c2c.h"
#include "view/output.h"

struct c2c_settings {
	struct replay_settings replay;
	struct contention_wish wish;
	struct c2c_view view;
	bool stdio, json, doubles_lines;
};

static struct error *set_display(void *place, const char *text)
{
	static const struct {
		const char *name;
		access_set loads;
	} displays[] = { { "tot", LOADS_HITM },
			 { "lcl", ONLY(LOAD_LOCAL_HITM) },
			 { "rmt", ONLY(LOAD_REMOTE_HITM) },
			 { "peer", LOADS_PEER } };

	for (size_t i = 0; i < COUNT_OF(displays); i++) {
		if (!strcmp(text, displays[i].name)) {
			*(access_set *)place = displays[i].loads;
			return NULL;
		}
	}
	return error_new("'%s' is not tot, lcl, rmt or peer", text);
}

static struct error *set_coalesce(void *place, const char *text)
{
	AUTO_FREE char *words = string_format("%s", text);
	struct row_keys *keys = place;

	keys->count = 0;
	for (char *rest = words, *word; (word = strsep(&rest, LIST_SEPARATORS));) {
		enum row_key key = 0;
		while (key < ROW_KEYS && strcmp(word, row_key_name(key)) != 0)
			key++;
		if (key == ROW_KEYS && *word)
			return error_new("'%s' is not pid, tid, iaddr or dso", word);
		if (*word && !row_keys_have(keys, key))
			keys->items[keys->count++] = key;
	}
	return keys->count ? NULL : error_new("the list is empty");
}

#define AT(member) offsetof(struct c2c_settings, member)

/* clang-format off */
static const struct option c2c_report_options[] = {
	REPLAY_INPUT_OPTIONS,

	{ .help = "Lines" },
	{ 'd', "display", "LOADS", "Choose and sort lines by their HITMs: tot (the default), lcl or rmt. "
	  "Or by peer snoops: peer (the default for arm64).",
	  AT(wish.ranked), set_display, .completion = COMPLETE_CHOICES, .choices = "tot lcl rmt peer" },
	{ 'c', "coalesce", "KEYS", "Give an offset a row for each pid, tid, iaddr (the default) or dso.",
	  AT(wish.keys), set_coalesce, .completion = COMPLETE_CHOICES, .choices = "pid tid iaddr dso" },
	{ 0, "show-all", NULL, "Show every line, and not only those with 0.1% of such loads.",
	  AT(wish.shows_all) },
	{ 0, "double-cl", NULL, "Take lines in pairs, as a CPU that fetches the adjacent one does.",
	  AT(doubles_lines) },

	{ .help = "Output" },
	{ 0, "stdio", NULL, "Print text, which is the default.", AT(stdio) },
	{ 0, "stats", NULL, "Print only the totals.", AT(view.only_totals) },
	{ 'N', "node-info", NULL, "Show each node's share of a row; or if repeated, its CPUs.",
	  AT(view.node_detail), .is_level = true },
	{ 0, "full-symbols", NULL, "Do not cut symbols and source lines at 30 characters.",
	  AT(view.full_symbols) },
	{ 0, "source", NULL, "Show source lines, or not.", AT(view.shows_source), .on_by_default = true },
	{ 0, "json", NULL, "Print a JSON object of totals, and one for each line.", AT(json), .ours = true },
	{ 'g', "call-graph" }, { 0, "stitch-lbr" }, { 'v', "verbose" },
	{ 'M', "disassembler-style", "STYLE" }, { 0, "objdump", "PATH" },
};
/* clang-format on */

static const struct manual_section c2c_report_manual[] = {
	{ "DESCRIPTION",
	  "Shows the cache lines that loads found modified in another CPU's cache (HITM), and "
	  "the code that touched each offset of them. After perf's tables, it names the variable "
	  "and the member at each offset, and says whether the line is falsely or truly shared, "
	  "or that there are too few samples to tell." },
	{ "EXIT STATUS", "0, or 1 if the recording cannot be read or has no data sources." },
	{ "EXAMPLES", "    sonde c2c report -c tid,iaddr -NN" },
	{ 0 },
};

static bool event_has_sources(const struct perf_event *event)
{
	const uint64_t needed = PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_ADDR;

	return (event->attr.sample_type & needed) == needed;
}

static struct error *events_check(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if (event_has_sources(*event))
			return NULL;
	return error_hint(error_new("the recording has no data addresses and sources"),
			  "make it with 'sonde c2c record'");
}

/* A pipe tells its facts on the way, so this comes after the samples. */
static void nodes_read(const struct facts *facts, struct numa *numa)
{
	if (!numa_read(numa, buffer_bytes(&facts->numa_topology),
		       buffer_bytes(&facts->memory_topology)))
		report_note("the recording's list of NUMA nodes is damaged, so none is shown");
}

static void notes_of_contention(const struct contention *contention)
{
	bool has_ranked = accesses_sum(&contention->all, contention->wish.ranked);

	if (has_ranked && contention->lines.count)
		return;
	if (has_ranked)
		report_note("no one line has 0.1%% of the contended loads: --show-all lists them");
	else if (contention->contended_lines)
		report_note("lines were contended, but not by loads of that kind: try -d %s",
			    accesses_sum(&contention->all, LOADS_HITM) ? "tot" : "peer");
	else
		report_note("no sampled load found its line in another CPU's cache");
}

static struct error *c2c_report_run(const struct command *self, char **argv, int *status)
{
	struct c2c_settings settings = { .wish.keys = { { KEY_CODE }, 1 },
					 .view.shows_source = true };
	AUTO(replay) struct replay *replay = NULL;
	AUTO(numa) struct numa numa = { 0 };
	AUTO(output) struct output output = { 0 };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	TRY(replay_open(&settings.replay, &replay));

	AUTO(contention) struct contention contention = { settings.wish, replay->machine, &numa };
	contention.wish.line_size = settings.doubles_lines ? 128 : 64;
	for (const struct replayed *next; (next = replay_next(replay));)
		if (next->record.header->type == PERF_RECORD_SAMPLE &&
		    event_has_sources(next->record.event))
			contention_add(&contention, &next->record, next->comm, next->leaf);
	TRY(events_check(replay->events));
	nodes_read(replay->facts, &numa);
	if (!contention.wish.ranked) /* Arm's SPE knows no HITM */
		contention.wish.ranked =
			strcmp(replay->facts->arch ?: "", "aarch64") ? LOADS_HITM : LOADS_PEER;
	contention_finish(&contention);

	struct c2c_view view = settings.view;
	view.contention = &contention;
	view.events = replay->events;
	view.places = replay->places;
	view.node_detail = MIN(view.node_detail, 2);
	output_open_paged(&output);
	(settings.json ? c2c_json : c2c_text)(&output.buffer, &view);
	TRY(output_close(&output));
	notes_of_contention(&contention);
	return replay_finish(replay);
}

const struct command c2c_report_command = {
	.name = "c2c report",
	.summary = "show the cache lines that CPUs contend for",
	.usage = "[OPTION...]",
	OPTIONS(c2c_report_options),
	.manual = c2c_report_manual,
	.run = c2c_report_run,
};
