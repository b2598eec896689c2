#include "view/script.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/commands.h"
#include "cmd/machine_notes.h"
#include "cmd/report.h"
#include "view/facts_text.h"

enum side_events {
	SIDE_TASK,
	SIDE_MMAP,
	SIDE_LOST,
	SIDE_SWITCH,
	SIDE_NAMESPACE,
	SIDE_CGROUP,
	SIDE_BPF,
	SIDE_TEXT_POKE,
	SIDE_ROUND,
	SIDE_COUNT,
};

struct script_settings {
	struct replay_settings replay;
	struct script_style style;
	bool shows[SIDE_COUNT];
	bool header, header_only;
	bool hides_stacks;
	enum choice inlines;
	bool dumps;
	bool traces_calls, traces_returns, disassembles;
	field_set instructions; /* the form that --insn-trace asks for */
};

static struct error *set_fields(void *place, const char *text)
{
	return fields_choose(place, text);
}

static struct error *set_instructions(void *place, const char *text)
{
	if (text && strcmp(text, "raw") != 0 && strcmp(text, "disasm") != 0)
		return error_new("'%s' is neither raw nor disasm", text);
	*(field_set *)place = text && !strcmp(text, "raw") ? FIELD(INSN) : FIELD(DISASM);
	return NULL;
}

#define AT(member) offsetof(struct script_settings, member)

/* clang-format off */
static const struct option script_options[] = {
	{ 'd', "debug-mode" }, /* first, since perf gives it the letter of report's --dsos */
	REPLAY_OPTIONS,
	STITCH_OPTION,

	{ .help = "Output" },
	{ 'F', "fields", "LIST",
	  "Show these, or with + or - before each, add or remove them: comm, pid, tid, cpu, time, "
	  "period, event, trace, addr, ip, sym, symoff, dso, srcline, srccode, iregs and uregs; "
	  "brstack, brstacksym and brstackoff; data_src, weight, ins_lat, retire_lat, phys_addr, "
	  "data_page_size and code_page_size; flags, callindent, insn, insnlen and disasm. "
	  "After hw:, sw:, trace:, raw: or break:, a list is for that type of event alone.",
	  AT(style.fields), set_fields },
	{ 'G', "hide-call-graph", NULL, "Show only where each sample was taken.", AT(hides_stacks) },
	{ 0, "inline", NULL,
	  "Show inlined functions as frames, or not. Stacks that were unwound have them by default.",
	  AT(inlines), .is_choice = true, .on_by_default = true },
	{ 0, "ns", NULL, "Show times in nanoseconds.", AT(style.nanoseconds) },
	{ 0, "show-task-events", NULL, "Show forks, exits and changes of name.", AT(shows[SIDE_TASK]) },
	{ 0, "show-mmap-events", NULL, "Show mappings.", AT(shows[SIDE_MMAP]) },
	{ 0, "show-lost-events", NULL, "Show losses in their places.", AT(shows[SIDE_LOST]) },
	{ 0, "show-switch-events", NULL, "Show context switches.", AT(shows[SIDE_SWITCH]) },
	{ 0, "show-namespace-events", NULL, "Show namespaces.", AT(shows[SIDE_NAMESPACE]) },
	{ 0, "show-cgroup-events", NULL, "Show cgroups.", AT(shows[SIDE_CGROUP]) },
	{ 0, "show-bpf-events", NULL, "Show BPF programs as they come and go.", AT(shows[SIDE_BPF]) },
	{ 0, "show-text-poke-events", NULL, "Show changes to the kernel's code.",
	  AT(shows[SIDE_TEXT_POKE]) },
	{ 0, "show-round-events", NULL, "Show the end of each of the recorder's rounds.",
	  AT(shows[SIDE_ROUND]) },
	{ 0, "header", NULL, "Begin with what the recording says of itself.", AT(header) },
	{ 0, "header-only", NULL, "Show only that.", AT(header_only) },
	{ 0, "json", NULL, "Print one JSON object a line.", AT(style.json), .ours = true },

	{ 'D', "dump-raw-trace", NULL, "Show every record's bytes and meaning, and a trace's packets.",
	  AT(dumps) },

	{ .help = "Hardware traces" },
	ITRACE_OPTION,
	{ 0, "call-trace", NULL, "Show each call, indented by its depth.", AT(traces_calls) },
	{ 0, "call-ret-trace", NULL, "Show each call and each return.", AT(traces_returns) },
	{ 0, "insn-trace", "FORM", "Show each instruction: as disasm, the default, or as raw bytes.",
	  AT(instructions), set_instructions, .argument = ARGUMENT_ATTACHED, .choices = "disasm raw" },
	{ 0, "xed", NULL, "Disassemble wherever an instruction's bytes would be shown.", AT(disassembles) },

	{ 's', "script", "NAME" }, { 'g', "gen-script", "LANGUAGE" }, { 'l', "list" },
	{ 0, "reltime" }, { 0, "deltatime" }, { 0, "full-source-path" },
	{ 0, "graph-function", "NAMES" }, { 0, "max-blocks", "N" },
	{ 'a', "all-cpus" }, { 'I', "show-info" }, { 'L', "Latency" }, { 'v', "verbose" },
	{ 0, "addr-range", "N" }, { 0, "demangle" }, { 0, "demangle-kernel" }, { 0, "dlarg", "TEXT" },
	{ 0, "dlfilter", "FILE" }, { 0, "list-dlfilters" }, { 0, "dump-unsorted-raw-trace" },
	{ 0, "guest-code" }, { 0, "guestkallsyms", "FILE" }, { 0, "guestmodules", "FILE" },
	{ 0, "guestmount", "FOLDER" }, { 0, "guestvmlinux", "FILE" }, { 0, "per-event-dump" },
	{ 0, "show-kernel-path" }, { 0, "show-on-off-events" }, { 0, "stop-bt", "NAMES" },
	{ 0, "switch-off", "EVENT" }, { 0, "switch-on", "EVENT" }, { 0, "addr2line", "PATH" },
	{ 0, "merge-callchains" }, { 0, "unwind-style", "STYLE" },
};
/* clang-format on */

static const struct manual_section script_manual[] = {
	{ "DESCRIPTION",
	  "Prints each sample of a recording in time order, in perf's layout. What makes the "
	  "output less than true, such as a binary that has changed or a stack that was cut, is "
	  "said on standard error." },
	{ "EXIT STATUS",
	  "0; 129 for a mistake in the options; 1 if the recording cannot be read, or "
	  "is damaged. What can be recovered is printed first." },
	{ 0 },
};

/* The other records that can be shown, and what JSON calls them. */
static const struct {
	enum side_events group;
	const char *kind;
} side_records[] = {
	[PERF_RECORD_COMM] = { SIDE_TASK, "comm" },
	[PERF_RECORD_FORK] = { SIDE_TASK, "fork" },
	[PERF_RECORD_EXIT] = { SIDE_TASK, "exit" },
	[PERF_RECORD_MMAP] = { SIDE_MMAP, "mmap" },
	[PERF_RECORD_MMAP2] = { SIDE_MMAP, "mmap" },
	[PERF_RECORD_LOST] = { SIDE_LOST, "lost" },
	[PERF_RECORD_SWITCH] = { SIDE_SWITCH, "switch" },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { SIDE_SWITCH, "switch" },
	[PERF_RECORD_NAMESPACES] = { SIDE_NAMESPACE, "namespaces" },
	[PERF_RECORD_CGROUP] = { SIDE_CGROUP, "cgroup" },
	[PERF_RECORD_KSYMBOL] = { SIDE_BPF, "ksymbol" },
	[PERF_RECORD_BPF_EVENT] = { SIDE_BPF, "bpf" },
	[PERF_RECORD_TEXT_POKE] = { SIDE_TEXT_POKE, "text_poke" },
	[PERF_TYPE_FINISHED_ROUND] = { SIDE_ROUND, "round" },
};

static void record_print(const struct script_settings *settings, struct replay *replay,
			 struct script_view *view, const struct perf_record *record)
{
	uint32_t type = record->header->type;

	if (type >= COUNT_OF(side_records) || !side_records[type].kind ||
	    !settings->shows[side_records[type].group])
		return;

	const char *comm = machine_comm(replay->machine, record->tid);
	if (view->style.json)
		script_json_record(view, side_records[type].kind, record, comm);
	else
		script_record(view, record, comm);
}

static void sample_print(const struct script_settings *settings, struct replay *replay,
			 struct script_view *view, const struct replayed *sample)
{
	bool has_stack = !settings->hides_stacks &&
			 sample->record.event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	struct script_sample shown = { &sample->record, sample->comm, sample->leaf,
				       has_stack ? replay_stack(replay) : (struct stack){ 0 },
				       sample->traced };

	(view->style.json ? script_json_sample : script_sample)(view, &shown);
}

static struct error *script_print(const struct script_settings *settings, struct replay *replay)
{
	AUTO(output) struct output output = { 0 };
	AUTO(walker) struct walker *walker = walker_new(replay->machine, replay->places, NULL);
	AUTO(source_texts)
	struct source_texts texts = { replay->facts, settings->replay.search.symfs };
	AUTO(script_view)
	struct script_view view = { &output.buffer, settings->style,	 replay->events,
				    replay->places, replay->tracepoints, replay->facts->arch,
				    &texts,	    replay->machine,	 walker };
	uint64_t samples[2] = { 0 }; /* by whether they are selected */

	view.style.inlines = choice_or(settings->inlines, replay->shows_inlines);
	TRY(script_view_start(&view));
	replay->prints_to_terminal = isatty(STDOUT_FILENO);
	output_open_paged(&output);
	if (settings->header || settings->header_only)
		facts_text(&output.buffer, replay->facts, replay->events);
	for (const struct replayed *next; !settings->header_only && (next = replay_next(replay));) {
		if (next->record.header->type == PERF_TYPE_AUXTRACE_ERROR && next->gap)
			(view.style.json ? script_json_gap : script_gap)(&view, &next->record,
									 next->gap);
		else if (next->record.header->type != PERF_RECORD_SAMPLE)
			record_print(settings, replay, &view, &next->record);
		else if (next->selected)
			sample_print(settings, replay, &view, next);
		if (next->record.header->type == PERF_RECORD_SAMPLE)
			samples[next->selected]++;
		TRY(output_relieve(&output));
	}
	TRY(output_close(&output));
	if (!samples[true] && !settings->header_only)
		replay_explain_emptiness(replay, samples[false]);
	notes_of_source(&texts);
	if (settings->replay.max_stack && (settings->hides_stacks || !(view.shown & FIELD(IP))))
		report_note("--max-stack has no effect: %s shows no stacks",
			    settings->hides_stacks ? "-G" : "-F without ip");
	return NULL;
}

/* The kernel sends these only if it is asked to. */
static void unrecorded_note(const struct parsed *parsed, const struct perf_events *events)
{
	bool switches = false, namespaces = false, cgroups = false, pokes = false;

	VECTOR_EACH(event, events) {
		switches |= (*event)->attr.context_switch;
		namespaces |= (*event)->attr.namespaces;
		cgroups |= (*event)->attr.cgroup;
		pokes |= (*event)->attr.text_poke;
	}

	AUTO_FREE char *names = string_format("%s %s %s %s", switches ? "" : "show-switch-events",
					      namespaces ? "" : "show-namespace-events",
					      cgroups ? "" : "show-cgroup-events",
					      pokes ? "" : "show-text-poke-events");
	options_note_idle(parsed, names, "those were not recorded");
}

static void script_settings_cleanup(struct script_settings *settings)
{
	replay_settings_cleanup(&settings->replay);
}

/* Each of these options stands for some fields and a default for --itrace. */
static struct error *trace_options_apply(struct script_settings *settings)
{
	const field_set counting = FIELD(EVENT) | FIELD(PERIOD);
	struct field_choices *fields = &settings->style.fields;
	bool traces_calls = settings->traces_calls || settings->traces_returns;

	if (traces_calls && settings->instructions)
		return error_status(
			error_hint(error_new("--insn-trace cannot go with a trace of calls"),
				   "for both, give --itrace=i1icre -F +callindent,+disasm"),
			STATUS_USAGE);
	settings->replay.usual_itrace = settings->instructions	   ? "i0nse"
					: settings->traces_returns ? "cre"
								   : "ce";
	settings->style.nanoseconds |= traces_calls || settings->instructions;
	settings->style.aligns_modules = settings->traces_calls;
	if (settings->instructions)
		fields_prefer(fields, settings->instructions, counting);
	if (traces_calls)
		fields_prefer(fields,
			      FIELD(CALLINDENT) | (settings->traces_returns ? FIELD(FLAGS) : 0),
			      settings->style.json ? counting : counting | FIELD(IP) | FIELD(ADDR));
	if (settings->disassembles && !fields_replace(fields, FIELD(INSN), FIELD(DISASM)))
		return error_status(error_new("--xed needs --insn-trace or -F +insn"),
				    STATUS_USAGE);
	return NULL;
}

static struct error *script_dump(const struct script_settings *settings,
				 const struct parsed *parsed)
{
	if (settings->style.json)
		return error_status(error_new("-D is text, and cannot go with --json"),
				    STATUS_USAGE);
	return report_file(&(struct report_settings){ .replay = settings->replay,
						      .dump = true,
						      .header = settings->header,
						      .header_only = settings->header_only },
			   parsed);
}

static struct error *script_run(const struct command *self, char **argv, int *status)
{
	AUTO(script_settings) struct script_settings settings = { 0 };
	AUTO(replay) struct replay *replay = NULL;
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	if (*parsed.operands &&
	    (!strcmp(*parsed.operands, "report") || !strcmp(*parsed.operands, "record")))
		return error_status(error_hint(error_new("perf's scripts are not in sonde"),
					       "'sonde export' makes flame graphs, and --json "
					       "feeds a script of your own"),
				    STATUS_USAGE);
	TRY(replay_refuse_operands(parsed.operands));
	if (settings.style.json && (settings.header || settings.header_only))
		return error_status(error_new("the header is text, and cannot go with --json"),
				    STATUS_USAGE);
	if (settings.dumps)
		return script_dump(&settings, &parsed);
	TRY(trace_options_apply(&settings));
	TRY(replay_open(&settings.replay, &replay));
	TRY(script_print(&settings, replay));
	if (settings.header_only)
		options_note_idle_but(&parsed, "input force header header-only",
				      "--header-only shows no records");
	else
		unrecorded_note(&parsed, replay->events);
	return replay_finish(replay);
}

const struct command script_command = {
	.name = "script",
	.summary = "print the samples of a recording",
	.usage = "[OPTION...]",
	OPTIONS(script_options),
	.manual = script_manual,
	.run = script_run,
};
