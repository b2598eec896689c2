#include "cmd/trace.h"

#include <inttypes.h>

#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/observe.h"
#include "syscalls/plan.h"

static struct error *set_selection(void *selection, const char *text)
{
	return selection_parse(selection, text);
}

static struct error *set_duration(void *place, const char *text)
{
	return parse_duration(text, place);
}

static struct error *set_string_limit(void *place, const char *text)
{
	return parse_integer(text, 0, STRING_LIMIT_MAX, place);
}

#define AT(member) offsetof(struct trace_settings, member)

/* clang-format off */
static const struct option trace_options[] = {
	{ .help = "Targets" },
	{ 'a', "all-cpus", NULL,
	  "Trace the whole system. This is the default without a command or another target.",
	  AT(target.everyone) },
	{ 'p', "pid", "PIDS", "Trace these running processes, and what they start.",
	  AT(target.pids), option_set_ids, .completion = COMPLETE_PID },
	{ 't', "tid", "TIDS", "Trace these running threads alone.",
	  AT(target.tids), option_set_ids, .completion = COMPLETE_PID },
	{ 'u', "uid", "USER", "Trace the threads of a user, given by name or number.",
	  AT(target), option_set_user, .completion = COMPLETE_USER },
	{ 'C', "cpu", "CPUS", "Only calls made on these CPUs, such as 0,2-3.",
	  AT(target.cpus), option_set_cpus },
	{ 0, "filter-pids", "PIDS", "Leave out these processes.",
	  AT(target.ignored_pids), option_set_ids, .completion = COMPLETE_PID },
	{ 0, "no-inherit", NULL, "Follow a process's threads, but not its children.",
	  AT(target.no_inherit) },

	{ .help = "Selection" },
	{ 'e', "event", "LIST",
	  "Only these syscalls. Give names, globs such as 'open*', or the classes %file, %desc, "
	  "%net, %process, %memory and %signal. After a !, all but these.",
	  AT(tracer.selection), set_selection, .alias = "expr" },
	{ 0, "failure", NULL, "Only calls that returned an error.", AT(tracer.only_failures) },
	{ 0, "duration", "MS", "Only calls that took longer than this, such as 0.2 or 2s.",
	  AT(tracer.least_duration), set_duration },
	{ 0, "max-events", "N", "Stop tracing when N calls have returned.",
	  AT(max_events), option_set_count },
	{ 'D', "delay", "MS", "Start tracing this long after the command starts.",
	  AT(delay), set_duration },

	{ .help = "Summaries" },
	{ 's', "summary", NULL, "Show only a table of calls and times for each thread.",
	  AT(summary) },
	{ 'S', "with-summary", NULL, "Show the trace, and then the tables.", AT(with_summary) },
	{ 0, "errno-summary", NULL, "Count each errno in the tables. Implies -s without -S.",
	  AT(style.error_counts) },

	{ .help = "Output" },
	{ 'o', "output", "FILE", "Write to a file, not to standard error.",
	  AT(output_path), option_set_text, .completion = COMPLETE_FILE },
	{ 0, "json", NULL, "Write one JSON object a line.", AT(json), .ours = true },
	{ 0, "string-limit", "N", "Show at most N bytes of a buffer (32). Paths are never cut.",
	  AT(tracer.string_limit), set_string_limit, .ours = true },
	{ 'T', "time", NULL, "Show the monotonic clock, not the time since the first event.",
	  AT(style.absolute_time) },
	{ 0, "comm", NULL, "Show each thread's name beside its id (the default), or not.",
	  AT(style.comm), .on_by_default = true },
	{ 0, "show-cpu", NULL, "Show the CPU that each event began on.", AT(style.cpu) },
	{ 'm', "mmap-pages", "SIZE",
	  "The size of the kernel's buffer (16M). Give pages, or end with B, K, M or G; it is "
	  "rounded up to a power of two.",
	  AT(tracer.buffer_size), option_set_ring_size },
	{ 'v', "verbose", NULL, "Say when tracing starts, and why BPF does not load.",
	  AT(tracer.verbose) },

	{ 'F', "pf", "KIND", .argument = ARGUMENT_OPTIONAL }, { 'G', "cgroup", "NAME" },
	{ 'i', "input", "FILE" }, { 'f', "force" }, { 0, "filter", "FILTER" }, { 0, "syscalls" },
	{ 0, "switch-on", "EVENT" }, { 0, "switch-off", "EVENT" }, { 0, "show-on-off-events" },
	{ 0, "call-graph", "MODE" }, { 0, "kernel-syscall-graph" }, { 0, "max-stack", "N" },
	{ 0, "min-stack", "N" }, { 0, "summary-mode", "MODE" }, { 0, "max-summary", "N" },
	{ 0, "bpf-summary" }, { 0, "sched" }, { 0, "tool_stats" }, { 0, "sort-events" },
	{ 0, "libtraceevent_print" }, { 0, "force-btf" }, { 0, "print-sample" },
	{ 0, "proc-map-timeout", "MS" }, { 0, "map-dump", "MAP" },
};
/* clang-format on */

static const struct manual_section trace_manual[] = {
	{ "DESCRIPTION",
	  "Shows each system call of a command, with its threads and children, or of running "
	  "processes. Arguments are decoded, and an fd shows what it referred to at the time.\n\n"
	  "With both a command and -a, -p, -t or -u, those are traced for as long as the command "
	  "runs. Ctrl-C ends the trace, and leaves attached processes running.\n\n"
	  "It needs root, or CAP_BPF and CAP_PERFMON, and Linux 6.1 or later with BTF." },
	{ "OUTPUT",
	  "A line has the call's start and duration in milliseconds, the thread, the call and its "
	  "result. A call that blocks appears at once, and is continued when it returns.\n\n"
	  "    12.480 ( 0.011 ms): cat/812 close(fd: 3</etc/hosts>) = 0\n"
	  "    12.510 (         ): cat/812 pause() ...\n\n"
	  "If the buffer fills, 'LOST N events!' stands in the place of the N calls that are "
	  "missing." },
	{ "EXIT STATUS",
	  "The command's; 128 + N if signal N ended it; 127 if it is missing; 126 if it cannot be "
	  "executed. Without a command, 0. 129 is for a mistake in the options, 141 for a closed "
	  "pipe, and 1 for any other failure of sonde's own." },
	{ "EXAMPLES", "    sonde trace -e %file --failure make\n"
		      "    sonde trace -p 1234 --duration 10\n"
		      "    sonde trace -a -s sleep 5" },
	{ 0 },
};

/* Works out what the options mean together. */
static struct error *settings_settle(struct trace_settings *settings, char **operands, bool escaped)
{
	struct target *target = &settings->target;
	bool attaches = target->pids.count || target->tids.count;

	if (*operands && !escaped && !strcmp(*operands, "record"))
		return error_hint(error_new("perf's 'trace record' is not in sonde yet"),
				  "to trace a program named record, put -- before it");
	if (target->everyone && attaches)
		return error_new("-a is every process, so it cannot go with -p or -t");

	settings->command = *operands ? operands : NULL;
	target->everyone |= !attaches && (target->by_user || !settings->command);
	settings->traces_command = settings->command && !attaches;
	if (target->everyone && target->no_inherit)
		return error_new(
			"--no-inherit needs a command or -p: the whole system includes children");

	settings->summary |= settings->with_summary || settings->style.error_counts;
	settings->style.string_limit = settings->tracer.string_limit;
	return NULL;
}

static void trace_settings_cleanup(struct trace_settings *settings)
{
	target_cleanup(&settings->target);
}

static struct error *trace_run(const struct command *self, char **argv, int *status)
{
	AUTO(trace_settings)
	struct trace_settings settings = {
		.tracer = { .string_limit = STRING_LIMIT_DEFAULT,
			    .buffer_size = TRACER_BUFFER_DEFAULT },
		.style = { .comm = true },
	};
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);

	bool escaped = parsed.operands > argv && !strcmp(parsed.operands[-1], "--");
	struct error *error = settings_settle(&settings, parsed.operands, escaped);
	return error ? error_status(error, STATUS_USAGE) : trace_live(&settings, status);
}

const struct command trace_command = {
	.name = "trace",
	.summary = "show system calls as they happen, decoded",
	.usage = "[OPTION...] [[--] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(trace_options),
	.manual = trace_manual,
	.run = trace_run,
};
