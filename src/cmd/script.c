#include "view/script.h"
#include "base/parse.h"
#include "base/suggest.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/replay.h"

struct script_settings {
	struct replay_settings replay;
	struct script_style style;
	bool task_events, mmap_events, lost_events, switch_events;
	bool hides_stacks;
	enum choice inlines;
};

static struct error *field_find(const char *name, unsigned *ret)
{
	struct suggestion suggestion = { .typed = name };

	for (unsigned field = 0; field < FIELD_COUNT; field++) {
		*ret = 1U << field;
		if (!strcmp(name, script_field_names[field]))
			return NULL;
		suggestion_consider(&suggestion, script_field_names[field]);
	}
	if (suggestion.best)
		return error_hint(error_new("there is no field '%s'", name), "did you mean '%s'?",
				  suggestion.best);
	return error_hint(error_new("there is no field '%s'", name),
			  "'sonde script -h' lists them");
}

static struct error *set_fields(void *place, const char *text)
{
	AUTO_FREE char *copy = string_format("%s", text);
	struct script_style *style = place;
	bool replaced = false;
	char *rest;
	char *item = strtok_r(copy, LIST_SEPARATORS, &rest);

	if (!item)
		return error_new("the list is empty");
	for (; item; item = strtok_r(NULL, LIST_SEPARATORS, &rest)) {
		unsigned field = 0;
		TRY(field_find(item + (*item == '+' || *item == '-'), &field));
		if (*item != '+' && *item != '-' && !replaced) {
			*style = (struct script_style){ .removed = ~0U,
							.nanoseconds = style->nanoseconds };
			replaced = true;
		}
		style->added = *item == '-' ? style->added & ~field : style->added | field;
		style->removed |= field;
	}
	return NULL;
}

#define AT(member) offsetof(struct script_settings, member)

/* clang-format off */
static const struct option script_options[] = {
	REPLAY_OPTIONS,

	{ .help = "Output" },
	{ 'F', "fields", "LIST",
	  "Show these, or with + or - before each, add or remove them: comm, pid, tid, cpu, time, "
	  "period, event, trace, addr, ip, sym, symoff, dso, srcline, iregs and uregs.",
	  AT(style), set_fields },
	{ 'G', "hide-call-graph", NULL, "Show only where each sample was taken.", AT(hides_stacks) },
	{ 0, "inline", NULL,
	  "Show inlined functions as frames, or not. Stacks that were unwound have them by default.",
	  AT(inlines), .is_choice = true, .on_by_default = true },
	{ 0, "ns", NULL, "Show times in nanoseconds.", AT(style.nanoseconds) },
	{ 0, "show-task-events", NULL, "Show forks, exits and changes of name.", AT(task_events) },
	{ 0, "show-mmap-events", NULL, "Show mappings.", AT(mmap_events) },
	{ 0, "show-lost-events", NULL, "Show losses in their places.", AT(lost_events) },
	{ 0, "show-switch-events", NULL, "Show context switches.", AT(switch_events) },

	{ 'D', "dump-raw-trace" }, { 's', "script", "NAME" }, { 'g', "gen-script", "LANGUAGE" },
	{ 'l', "list" }, { 0, "header" }, { 0, "header-only" }, { 0, "reltime" }, { 0, "deltatime" },
	{ 0, "itrace", "OPTIONS", .argument = ARGUMENT_ATTACHED }, { 0, "full-source-path" },
	{ 0, "show-namespace-events" }, { 0, "show-cgroup-events" }, { 0, "show-round-events" },
	{ 0, "show-bpf-events" }, { 0, "show-text-poke-events" }, { 0, "stitch-lbr" },
};
/* clang-format on */

static const struct manual_section script_manual[] = {
	{ "DESCRIPTION",
	  "Prints each sample of a recording in time order, in perf's layout. What makes the "
	  "output "
	  "less than true, such as a binary that has changed or a stack that was cut, is said on "
	  "standard error." },
	{ "EXIT STATUS",
	  "0; 129 for a mistake in the options; 1 if the recording cannot be read, or "
	  "is damaged. What can be recovered is printed first." },
	{ 0 },
};

static bool record_is_shown(const struct script_settings *settings, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return settings->task_events;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return settings->mmap_events;
	case PERF_RECORD_LOST:
		return settings->lost_events;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return settings->switch_events;
	default:
		return false;
	}
}

static struct error *script_print(const struct script_settings *settings, struct replay *replay)
{
	AUTO(output) struct output output = { 0 };
	AUTO(script_view)
	struct script_view view = { &output.buffer, settings->style,	 replay->events,
				    replay->places, replay->tracepoints, replay->facts->arch };

	view.style.inlines = choice_or(settings->inlines, replay->shows_inlines);
	TRY(script_view_start(&view));
	output_open_paged(&output);
	for (const struct replayed *next; (next = replay_next(replay));) {
		const struct perf_record *record = &next->record;
		bool is_sample = record->header->type == PERF_RECORD_SAMPLE;
		bool has_stack = record->event && !settings->hides_stacks &&
				 record->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;

		if (is_sample && next->selected)
			script_sample(&view, record, next->comm, next->leaf,
				      has_stack ? replay_stack(replay) : (struct stack){ 0 });
		else if (record->event && record_is_shown(settings, record->header->type))
			script_record(&view, record, machine_comm(replay->machine, record->tid));
		TRY(output_relieve(&output));
	}
	return output_close(&output);
}

static void script_settings_cleanup(struct script_settings *settings)
{
	replay_settings_cleanup(&settings->replay);
}

static struct error *script_run(const struct command *self, char **argv, int *status)
{
	AUTO(script_settings) struct script_settings settings = { 0 };
	AUTO(replay) struct replay *replay = NULL;
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	TRY(replay_open(&settings.replay, &replay));
	TRY(script_print(&settings, replay));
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
