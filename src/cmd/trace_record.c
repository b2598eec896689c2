/* `sonde trace record`: record's run, with a trace's back end beside the sampler. */
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/record_options.h"
#include "cmd/trace_events.h"
#include "cmd/trace_values.h"
#include "events/parse.h"
#include "syscalls/plan.h"

static struct error *set_events(void *settings, const char *text)
{
	struct record_settings *record = settings;
	AUTO(trace_settings) struct trace_settings trace = { .tracer = record->tracer };
	size_t first = record->events.count;

	TRY(trace_set_events(&trace, text));
	record->tracer = trace.tracer;
	VECTOR_EACH(wish, &trace.wishes)
		TRY(record_set_events(record, wish->text));
	record->latest_events = first;
	return NULL;
}

#define AT(member) offsetof(struct record_settings, member)

/* clang-format off */
#define FAULT_OPTIONS(letter)                                                                      \
	{ letter, "pf", "KIND", "Record page faults too: maj (the default), min or all.",          \
	  AT(faults), trace_set_faults, .argument = ARGUMENT_OPTIONAL,                             \
	  .completion = COMPLETE_CHOICES, .choices = "all min maj", .ours = true },                \
	{ 0, "syscalls", NULL, "Record syscalls (the default), or not.",                           \
	  AT(traces), .on_by_default = true, .ours = true },                                       \
	{ 0, "kernel-syscall-graph", NULL, "Record stacks, with the kernel's frames at each exit.",\
	  AT(tracer.stacks.kernel), .ours = true }

static const struct option trace_record_options[] = {
	{ .help = "Syscalls" },
	{ 0, "backend", "NAME", BACKEND_HELP,
	  AT(backend), option_set_backend, .completion = COMPLETE_CHOICES,
	  .choices = BACKEND_CHOICES, .ours = true },
	{ 0, "string-limit", "N", "Keep at most N bytes of a buffer (32). Paths are never cut.",
	  AT(tracer.string_limit), trace_set_string_limit, .ours = true },
	FAULT_OPTIONS(0),

	{ .help = "Events" },
	{ 'e', "event", "LIST",
	  "Only these syscalls, named as for 'sonde trace', and these other events as well.",
	  0, set_events },
	RECORD_OPTIONS,
	{ 0, "latency" }, { 0, "off-cpu" },
};

/* As in perf, these may stand between the two words, where -F is not yet a frequency. */
static const struct option leading_options[] = { FAULT_OPTIONS('F') };
/* clang-format on */

static const struct manual_section trace_record_manual[] = {
	{ "DESCRIPTION",
	  "Writes a trace to a file, for 'sonde trace -i' to show as it would have live: with "
	  "paths, structures, blocked calls, signals, exits, losses and stacks. perf reads the "
	  "calls too, as samples of raw_syscalls.\n\n"
	  "The options are those of 'sonde record', but --overwrite and other clocks than the "
	  "monotonic one are refused. -F is a frequency after the word record, and page faults "
	  "before it. A command is recorded until all that it started has ended." },
	{ "FILES",
	  "An existing output file is kept as FILE.old. A recording holds the paths that were "
	  "used and the start of every buffer, so it is private to its owner." },
	{ "EXIT STATUS", "That of 'sonde record'." },
	{ "EXAMPLES", "    sonde trace record -z make && sonde trace -i perf.data --failure\n"
		      "    sonde trace record -g -e openat,sched:sched_switch -p 1234\n"
		      "    sonde trace -F all record ./app" },
	{ 0 },
};

static struct error *conflicts_check(const struct record_settings *settings)
{
	const struct sampling *sampling = &settings->sampler.sampling;
	bool overwrites = sampling->overwrite;

	VECTOR_EACH(event, &settings->events)
		overwrites |= (*event)->attr.write_backward;
	if (overwrites)
		return error_hint(error_new("--overwrite is for samples: a trace's calls cannot be "
					    "left in the kernel"),
				  "--switch-output keeps each file small");
	if (sampling->has_clock && sampling->clock != CLOCK_MONOTONIC)
		return error_new("-k: calls are timed by the monotonic clock alone");
	if (!settings->traces && settings->tracer.selection.narrowed)
		return error_new("-e names syscalls, and --no-syscalls has none");
	if (!settings->traces && !settings->events.count)
		return error_new("--no-syscalls leaves nothing to record: add --pf, or an event");
	if ((sampling->frequency || sampling->period) && !settings->events.count)
		return error_hint(
			error_new("-F and -c set the rate of an event, and there is none"),
			"every call is recorded; for faults, give --pf");
	if (selection_is_empty(&settings->tracer.selection, host_abis[0]) &&
	    selection_is_empty(&settings->tracer.selection, host_abis[1]))
		return error_new("none of the selected syscalls exists on %s",
				 syscall_tables[host_abis[0]].abi);
	return NULL;
}

static struct error *events_settle(struct record_settings *settings)
{
	struct sampling *sampling = &settings->sampler.sampling;

	if (settings->faults & FAULT_MAJOR)
		TRY(events_parse("", "major-faults", &settings->events));
	if (settings->faults & FAULT_MINOR)
		TRY(events_parse("", "minor-faults", &settings->events));
	TRY(conflicts_check(settings));
	if (sampling->call_graph == CALL_GRAPH_LBR)
		return error_status(error_hint(error_new("--call-graph lbr is for the CPU's own "
							 "events, and a syscall is none"),
					       "use -g, or give one event the term call-graph=lbr"),
				    STATUS_USAGE);
	VECTOR_EACH(event, &settings->events) {
		if (!sampling->frequency && !sampling->period)
			trace_event_settle(*event);
		sampling->addresses |= trace_event_is_fault(*event);
	}
	sampling->cpu = sampling->identifies = true;
	settings->whole_stacks |= settings->tracer.stacks.kernel;
	if (sampling->call_graph == CALL_GRAPH_DWARF && !sampling->stack_size)
		sampling->call_graph = CALL_GRAPH_WHOLE;
	if (settings->events.count)
		return NULL;
	settings->only_tracks = true;
	TRY(events_parse("", settings->tracer.stacks.kernel ? "dummy" : "dummy:u",
			 &settings->events));
	settings->events.items[0]->terms.call_graph = EVENT_CALL_GRAPH_NONE;
	return NULL;
}

static void tracer_settle(struct record_settings *settings)
{
	const struct sampling *sampling = &settings->sampler.sampling;
	struct tracer_options *tracer = &settings->tracer;
	bool has_cgroup =
		settings->cgroup_leads || (settings->only_tracks && settings->target.cgroups.count);

	tracer->detail = DETAIL_ALL;
	tracer->cgroup = has_cgroup ? settings->target.cgroups.items[0] : NULL;
	tracer->notes_cgroups = sampling->cgroups;
	tracer->notes_cpus = true;
	tracer->stacks.mode = sampling->call_graph;
	tracer->stacks.size = sampling->stack_size;
	tracer->stacks.registers = sampling->unwind_registers;
	tracer->buffer_size = settings->sampler.ring_size;
	tracer->is_recorded = true;
	tracer->verbose = settings->verbose;
}

static struct error *leading_parse(char **argv, struct record_settings *settings, char ***ret)
{
	static const struct command leading = { "trace", OPTIONS(leading_options) };
	struct parsed parsed;
	AUTO(error) struct error *error = options_parse(&leading, argv, settings, &parsed);

	*ret = parsed.operands + 1;
	if (!error)
		return NULL;
	return error_status(
		error_hint(error_new("only -F, --no-syscalls and --kernel-syscall-graph go before "
				     "'record'"),
			   "put record's options after it, and give the rest to 'sonde trace -i'"),
		STATUS_USAGE);
}

/* `argv` is all that follows "trace", with the word "record" after any leading options. */
static struct error *trace_record_run(const struct command *self, char **argv, int *status)
{
	AUTO(record_settings) struct record_settings settings = record_settings_of("trace", argv);
	struct parsed parsed;
	char **rest;

	settings.traces = true;
	settings.tracer.string_limit = STRING_LIMIT_DEFAULT;
	TRY(leading_parse(argv, &settings, &rest));
	TRY(options_parse(self, rest, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	settings.command = *parsed.operands ? parsed.operands : NULL;

	struct error *error = events_settle(&settings);
	if (error)
		return error_status(error, STATUS_USAGE);
	TRY(record_settle(&settings));
	tracer_settle(&settings);
	return settings.dry_run ? NULL : record_live(&settings, status);
}

const struct command trace_record_command = {
	.name = "trace record",
	.summary = "write a trace to perf.data, for 'trace -i' to show",
	.usage = "[OPTION...] [[--] [VAR=value...] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(trace_record_options),
	.manual = trace_record_manual,
	.run = trace_record_run,
};
