#include "cmd/trace.h"

#include <inttypes.h>

#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/observe.h"
#include "cmd/record_values.h"
#include "cmd/trace_values.h"
#include "syscalls/plan.h"

static struct error *set_duration(void *place, const char *text)
{
	return parse_duration(text, place);
}

static struct error *set_string_limit(void *settings, const char *text)
{
	struct trace_settings *trace = settings;

	trace->fixes_string_limit = true;
	return trace_set_string_limit(&trace->tracer.string_limit, text);
}

static struct error *set_summary_mode(void *settings, const char *text)
{
	static const char *const modes[] = { "thread", "total", "cgroup" };
	struct trace_settings *trace = settings;

	trace->summary = true;
	for (enum summary_mode mode = SUMMARY_THREAD; mode < COUNT_OF(modes); mode++) {
		trace->summary_options.mode = mode;
		if (!strcmp(text, modes[mode]))
			return NULL;
	}
	return error_new("'%s' is not thread, total or cgroup", text);
}

static struct error *set_path(void *settings, const char *text)
{
	*VECTOR_ADD(&((struct trace_settings *)settings)->paths) = text;
	return *text ? NULL : error_new("the glob is empty");
}

static struct error *set_depth(void *place, const char *text)
{
	return parse_integer(text, 1, UINT16_MAX, place);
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
	{ 'G', "cgroup", "NAMES",
	  "Only in a cgroup. Before any -e of an event, it is for everything; after, for those events.",
	  0, trace_set_cgroups },
	{ 0, "filter-pids", "PIDS", "Leave out these processes.",
	  AT(target.ignored_pids), option_set_ids, .completion = COMPLETE_PID },
	{ 0, "no-inherit", NULL, "Follow a process's threads, but not its children.",
	  AT(target.no_inherit) },
	{ 'i', "input", "FILE", "Show a recording, such as 'sonde trace record' makes.",
	  AT(input), option_set_text, .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it.", AT(force) },

	{ .help = "Selection" },
	{ 'e', "event", "LIST",
	  "Only these syscalls and other events. Give syscalls by name, by globs such as 'open*', or "
	  "by the classes %file, %desc, %net, %process, %memory and %signal; after a !, all but "
	  "these. An event may end with /nr=N/, to be shown N times, or /max-stack=N/.",
	  0, trace_set_events, .alias = "expr" },
	{ 0, "probe", "SPEC",
	  "Show the calls of a function too: BINARY:FUNCTION [ARGUMENT...], or one of the kernel's.",
	  0, trace_set_probe, .ours = true },
	{ 0, "filter", "FILTER",
	  "Only those hits of the -e or --probe before it that pass, such as 'sig == TERM'.",
	  0, trace_set_filter },
	{ 0, "syscalls", NULL, "Show syscalls, or not. Naming only other events turns them off.",
	  AT(syscalls), .is_choice = true, .on_by_default = true },
	{ 'F', "pf", "KIND", "Show page faults: maj (the default), min or all.",
	  AT(faults), trace_set_faults, .argument = ARGUMENT_OPTIONAL,
	  .completion = COMPLETE_CHOICES, .choices = "all min maj" },
	{ 0, "path", "GLOB", "Only calls that touch such a file, by name or through an fd.",
	  0, set_path, .completion = COMPLETE_FILE, .ours = true },
	{ 0, "failure", NULL, "Only calls that returned an error.", AT(tracer.only_failures) },
	{ 0, "duration", "MS", "Only calls that took longer than this, such as 0.2 or 2s.",
	  AT(tracer.least_duration), set_duration },
	{ 0, "max-events", "N", "Stop after N events. A call counts when it returns.",
	  AT(max_events), option_set_count },
	{ 'D', "delay", "MS", "Start tracing this long after the command starts.",
	  AT(delay), set_duration },
	{ 0, "switch-on", "EVENT", "Show events only after this one.", AT(switch_on), option_set_once },
	{ 0, "switch-off", "EVENT", "Stop showing them after this one.",
	  AT(switch_off), option_set_once },
	{ 0, "show-on-off-events", NULL, "Show those two as well.", AT(shows_switches) },

	{ .help = "Call graphs" },
	{ 0, "call-graph", "MODE",
	  "Show each event's stack. dwarf[,BYTES] unwinds any binary; fp follows frame pointers; "
	  "lbr is for the CPU's own events.",
	  AT(sampling), record_set_call_graph, .completion = COMPLETE_CHOICES, .choices = "fp dwarf lbr" },
	{ 0, "max-stack", "N", "Show at most N frames. Implies --call-graph dwarf.",
	  AT(max_stack), set_depth },
	{ 0, "min-stack", "N", "Leave out events with fewer frames. Implies --call-graph dwarf.",
	  AT(min_stack), set_depth },
	{ 0, "kernel-syscall-graph", NULL,
	  "Show the kernel's frames at a syscall's exit too. Implies --call-graph dwarf.",
	  AT(tracer.stacks.kernel) },
	{ 0, "proc-map-timeout", "MS", "Give up reading a running process's maps after this (500).",
	  AT(map_patience), set_duration },

	{ .help = "Summaries" },
	{ 's', "summary", NULL, "Show only a table of calls and times for each thread.",
	  AT(summary) },
	{ 'S', "with-summary", NULL, "Show the trace, and then the tables.", AT(with_summary) },
	{ 0, "errno-summary", NULL,
	  "Count each errno in the tables. Like the next four, it implies -s without -S.",
	  AT(summary_options.error_counts) },
	{ 0, "histogram", NULL, "Add each call's distribution of times, with p50 and p99.",
	  AT(summary_options.histograms), .ours = true },
	{ 0, "summary-mode", "MODE", "Make a table for each thread, each cgroup, or the total.",
	  0, set_summary_mode, .completion = COMPLETE_CHOICES, .choices = "thread total cgroup" },
	{ 0, "max-summary", "N", "Show at most N rows of each table.",
	  AT(summary_options.most_rows), option_set_count },
	{ 0, "bpf-summary", NULL, "Fail unless the tables can be gathered in the kernel.",
	  AT(needs_tallies) },
	{ 0, "sched", NULL, "Add each thread's run time. Implies -S without -s.",
	  AT(summary_options.run_times) },
	{ 0, "tool_stats", NULL, "End by saying how the paths of fds were learned.", AT(tool_stats) },

	{ .help = "Output" },
	{ 'o', "output", "FILE", "Write to a file, or for - to standard output, not to standard error.",
	  AT(output_path), option_set_text, .completion = COMPLETE_FILE },
	{ 0, "json", NULL, "Write one JSON object a line.", AT(json), .ours = true },
	{ 0, "string-limit", "N", "Show at most N bytes of a buffer (32). Paths are never cut.",
	  0, set_string_limit, .ours = true },
	{ 'T', "time", NULL, "Show the monotonic clock, not the time since the first event.",
	  AT(style.absolute_time) },
	{ 0, "comm", NULL, "Show each thread's name beside its id (the default), or not.",
	  AT(style.comm), .on_by_default = true },
	{ 0, "show-cpu", NULL, "Show the CPU that each event began on.", AT(style.cpu) },
	{ 0, "sort-events", NULL, "Place each call where it began, and not where it ended.", AT(sorts) },
	{ 0, "libtraceevent_print", NULL, "Print tracepoints by the kernel's own format strings.",
	  AT(style.kernel_formats) },
	{ 0, "force-btf", NULL, "Print structures by the kernel's BTF.", AT(style.kernel_types) },
	{ 0, "print-sample", NULL, "Print the sample's own fields before each call.",
	  AT(style.raw_samples) },

	{ .help = "Capture" },
	{ 0, "backend", "NAME", BACKEND_HELP,
	  AT(backend), option_set_backend, .completion = COMPLETE_CHOICES,
	  .choices = BACKEND_CHOICES, .ours = true },
	{ 'm', "mmap-pages", "SIZE",
	  "The size of each of the kernel's buffers. Give pages, or end with B, K, M or G; it is "
	  "rounded up to a power of two.",
	  AT(tracer.buffer_size), option_set_ring_size },
	{ 'v', "verbose", NULL,
	  "Name the object and symbol of both of a fault's addresses. Say when tracing starts, and "
	  "why BPF does not load.",
	  AT(tracer.verbose) },

	{ 0, "map-dump", "MAP" },
};
/* clang-format on */

static const struct manual_section trace_manual[] = {
	{ "DESCRIPTION",
	  "Shows each system call of a command, with its threads and children, or of running "
	  "processes. Arguments are decoded, and an fd shows what it referred to at the time. "
	  "Page faults, tracepoints and other events can be shown among them, in time order.\n\n"
	  "With both a command and -a, -p, -t or -u, those are traced for as long as the command "
	  "runs. Ctrl-C ends the trace, and leaves attached processes running.\n\n"
	  "It is fastest with BPF, which needs root, or CAP_BPF and CAP_PERFMON, and Linux 6.1 or "
	  "later with BTF. Otherwise it uses perf events or ptrace, and says so." },
	{ "OUTPUT",
	  "A line has the call's start and duration in milliseconds, the thread, the call and its "
	  "result. A call that blocks appears at once, and is continued when it returns.\n\n"
	  "    12.480 ( 0.011 ms): cat/812 close(fd: 3</etc/hosts>) = 0\n"
	  "    12.510 (         ): cat/812 pause() ...\n\n"
	  "If the buffer fills, 'LOST N events!' stands in the place of the N calls that are "
	  "missing." },
	{ "PROBES",
	  "--probe takes what 'sonde probe' does, after the name of a program or a library and a "
	  "colon. Each call is shown once, as it ends, with its parameters, its result and its "
	  "duration. The probes are removed when sonde ends, even if it is killed." },
	{ "EXIT STATUS",
	  "The command's; 128 + N if signal N ended it; 127 if it is missing; 126 if it cannot be "
	  "executed. Without a command, 0. 129 is for a mistake in the options, 141 for a closed "
	  "pipe, and 1 for any other failure of sonde's own." },
	{ "EXAMPLES",
	  "    sonde trace -e %file --failure make\n"
	  "    sonde trace -p 1234 --duration 10\n"
	  "    sonde trace -a -s sleep 5\n"
	  "    sonde trace -F min --max-stack 7 --max-events 1 sleep 1\n"
	  "    sonde trace -e 'sched:*switch/nr=2/,block:*_plug/nr=4/'\n"
	  "    sonde trace --probe libc.so.6:malloc --probe './app:handle r->id' ./app\n"
	  "    sonde trace record make && sonde trace -i perf.data --failure" },
	{ 0 },
};

static struct error *trace_run(const struct command *self, char **argv, int *status)
{
	AUTO(trace_settings)
	struct trace_settings settings = {
		.tracer = { .string_limit = STRING_LIMIT_DEFAULT },
		.map_patience = 500 * MILLISECOND,
		.style = { .comm = true },
	};
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	settings.command = *parsed.operands ? parsed.operands : NULL;

	bool escaped = parsed.operands > argv && !strcmp(parsed.operands[-1], "--");
	if (settings.command && !escaped && !strcmp(*settings.command, "record"))
		return self->subcommand->run(self->subcommand, argv, status);

	struct error *error = trace_settle(&settings, &parsed);
	if (error)
		return error_status(error, STATUS_USAGE);
	return settings.input ? trace_replay(&settings) : trace_live(&settings, status);
}

const struct command trace_command = {
	.name = "trace",
	.summary = "show system calls as they happen, decoded",
	.usage = "[OPTION...] [[--] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(trace_options),
	.manual = trace_manual,
	.run = trace_run,
	.subcommand = &trace_record_command,
};
