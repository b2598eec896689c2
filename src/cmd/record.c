#include "cmd/record.h"

#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/observe.h"
#include "cmd/record_values.h"
#include "host/pmu.h"

#define AT(member) offsetof(struct record_settings, member)
#define SAMPLING(member) AT(sampler.sampling.member)

static struct error *set_control(void *place, const char *text)
{
	return control_parse(text, place);
}

/* clang-format off */
static const struct option record_options[] = {
	{ .help = "Events" },
	{ 'e', "event", "EVENTS",
	  "What to sample. The default is cycles, or cpu-clock where there is no PMU.",
	  0, record_set_events },
	{ 0, "filter", "FILTER",
	  "Only those hits of the tracepoints of the -e before it that pass, such as 'fd == 1'.",
	  0, record_set_filter },
	{ 'F', "freq", "HZ", "Take this many samples a second (4000), or max.",
	  SAMPLING(frequency), record_set_frequency },
	{ 'c', "count", "N", "Take a sample every N events.", SAMPLING(period), record_set_period },
	{ 0, "all-user", NULL, "Sample user space alone.", SAMPLING(only_user) },
	{ 0, "all-kernel", NULL, "Sample the kernel alone.", SAMPLING(only_kernel) },

	{ .help = "Targets" },
	{ 'a', "all-cpus", NULL,
	  "Record the whole system. This is the default without a command or another target.",
	  AT(target.everyone) },
	{ 'C', "cpu", "CPUS", "Record what runs on these CPUs, such as 0,2-3.",
	  AT(target.cpus), option_set_cpus },
	{ 'p', "pid", "PIDS", "Record these running processes, and what they start.",
	  AT(target.pids), option_set_ids, .completion = COMPLETE_PID },
	{ 't', "tid", "TIDS", "Record these running threads alone.",
	  AT(target.tids), option_set_ids, .completion = COMPLETE_PID },
	{ 'u', "uid", "USER", "Record a user's running processes, and what they start.",
	  AT(target), option_set_user, .completion = COMPLETE_USER },
	{ 'G', "cgroup", "NAMES",
	  "Record only in a cgroup: one name for all the events before it, or one for each.",
	  0, record_set_cgroups },
	{ 'i', "no-inherit", NULL, "Leave out the threads and processes that the target starts.",
	  AT(no_inherit), .is_choice = true },

	{ .help = "Stacks" },
	{ 'g', "stacks", NULL, "Record whole stacks. It needs no frame pointers.",
	  AT(whole_stacks), .ours = true },
	{ 0, "call-graph", "MODE",
	  "Record stacks as perf does. fp[,FRAMES] follows frame pointers; dwarf[,BYTES] keeps a "
	  "copy of each stack (8192), for the reader to unwind.",
	  AT(sampler.sampling), record_set_call_graph,
	  .completion = COMPLETE_CHOICES, .choices = "fp dwarf" },

	{ .help = "In each sample" },
	{ 'd', "data", NULL, "The address of the data, and mappings that hold no code.",
	  SAMPLING(addresses) },
	{ 'T', "timestamp", NULL, "The time. Every sample has it, even without this.",
	  AT(timestamps) },
	{ 0, "sample-cpu", NULL, "The CPU. With -a, -C and tracepoints, it is there anyway.",
	  SAMPLING(cpu) },
	{ 'R', "raw-samples", NULL, "The event's raw data, and the CPU.", SAMPLING(raw) },
	{ 'I', "intr-regs", "REGISTERS", "All registers at the interrupt, or these; ? lists them.",
	  SAMPLING(interrupt_registers), record_set_registers, .argument = ARGUMENT_ATTACHED },
	{ 0, "user-regs", "REGISTERS", "All registers of user space, or these.",
	  SAMPLING(user_registers), record_set_registers, .argument = ARGUMENT_ATTACHED },
	{ 0, "all-cgroups", NULL, "The cgroup.", SAMPLING(cgroups) },
	{ 'k', "clockid", "CLOCK", "Take times from this clock (monotonic).",
	  AT(sampler.sampling), record_set_clock, .completion = COMPLETE_CHOICES,
	  .choices = "monotonic monotonic_raw realtime boottime tai" },

	{ .help = "Other records" },
	{ 's', "stat", NULL, "Record each new thread's counts when it ends.",
	  SAMPLING(thread_counts) },
	{ 0, "switch-events", NULL, "Record context switches.", SAMPLING(switches) },
	{ 0, "namespaces", NULL, "Record each thread's namespaces.", SAMPLING(namespaces) },
	{ 0, "no-bpf-event", NULL, "Leave out the loading of BPF programs, and their names.",
	  SAMPLING(no_bpf) },

	{ .help = "Starting and stopping" },
	{ 'D', "delay", "MS",
	  "Start this long after the command does, or sample only in ranges such as 10-20,30-40. "
	  "-1 waits for --control.",
	  0, record_set_delay },
	{ 0, "control", "CHANNEL",
	  "Obey enable, disable, stop and ping, from fd:IN[,ACK] or fifo:IN[,ACK].",
	  AT(control), set_control },
	{ 0, "max-size", "SIZE", "Stop when this much has been written, such as 100M.",
	  AT(max_size), record_set_size },
	{ 0, "dry-run", NULL, "Check the options, and record nothing.", AT(dry_run) },

	{ .help = "Output" },
	{ 'o', "output", "FILE", "Write to this file (perf.data), or with - to standard output.",
	  AT(output_path), option_set_text, .completion = COMPLETE_FILE },
	{ 'z', "compression-level", "LEVEL", "Compress with zstd, at a level from 1 (the default) to 22.",
	  AT(compression), record_set_compression, .argument = ARGUMENT_ATTACHED },
	{ 0, "switch-output", "WHEN",
	  "Start a new file on SIGUSR2 (signal, the default), at a size such as 100M, or after a "
	  "time such as 30s. Each is named FILE.TIMESTAMP.",
	  AT(switching), record_set_switching, .argument = ARGUMENT_ATTACHED },
	{ 0, "overwrite", NULL,
	  "Keep only the latest samples, as many as the rings hold, and write them when a file ends.",
	  SAMPLING(overwrite) },
	{ 'm', "mmap-pages", "SIZE",
	  "The size of each CPU's ring. Give pages, or end with B, K, M or G; it is rounded up to a "
	  "power of two.",
	  AT(sampler.ring_size), option_set_ring_size },
	{ 'N', "no-buildid-cache", NULL, "Do not copy the sampled binaries to the build-id cache.",
	  AT(no_cache) },
	{ 'q', "quiet", NULL, "Print nothing but errors.", AT(quiet) },
	{ 'v', "verbose", NULL, "Say what is sampled and how, and when that starts and stops.",
	  AT(verbose) },

	{ 'b', "branch-any" }, { 'B', "no-buildid" }, { 'j', "branch-filter", "FILTER" },
	{ 'n', "no-samples" }, { 'P', "period" }, { 'r', "realtime", "PRIORITY" }, { 'W', "weight" },
	{ 'S', "snapshot", "OPTIONS", .argument = ARGUMENT_ATTACHED }, { 0, "affinity", "MODE" },
	{ 0, "aio" }, { 0, "aux-sample" }, { 0, "buildid-all" }, { 0, "buildid-mmap" },
	{ 0, "code-page-size" }, { 0, "data-page-size" }, { 0, "debuginfod" }, { 0, "exclude-perf" },
	{ 0, "group" }, { 0, "kcore" }, { 0, "kernel-callchains" }, { 0, "user-callchains" },
	{ 0, "mmap-flush", "N" }, { 0, "no-buffering" }, { 0, "num-thread-synthesize", "N" },
	{ 0, "off-cpu" }, { 0, "off-cpu-thresh", "MS" }, { 0, "per-thread" }, { 0, "phys-data" },
	{ 0, "proc-map-timeout", "MS" }, { 0, "running-time" }, { 0, "sample-identifier" },
	{ 0, "sample-mem-info" }, { 0, "setup-filter", "ACTION" }, { 0, "strict-freq" },
	{ 0, "switch-max-files", "N" }, { 0, "switch-output-event", "EVENT" }, { 0, "synth", "WHAT" },
	{ 0, "tail-synthesize" }, { 0, "threads" }, { 0, "timestamp-boundary" }, { 0, "latency" },
	{ 0, "timestamp-filename" }, { 0, "transaction" }, { 0, "vmlinux", "FILE" },
};
/* clang-format on */

static const struct manual_section record_manual[] = {
	{ "DESCRIPTION",
	  "Samples a command, with its threads and children, or running processes, into a file "
	  "that 'sonde report', 'sonde script' and perf read. Leading VAR=value words set the "
	  "command's environment alone.\n\n"
	  "With both a command and another target, that target is recorded for as long as the "
	  "command runs. Ctrl-C ends the recording, and leaves attached processes running.\n\n"
	  "Without privilege it samples the user space of your own processes." },
	{ "STACKS",
	  "-g unwinds each stack while recording, by the binaries' own unwind tables, and stores "
	  "an ordinary callchain. No frame is guessed: a stack that does not reach its root is "
	  "marked as cut, and the run ends by saying how many were, and why." },
	{ "FILES",
	  "An existing output file is kept as FILE.old. If sonde is killed, the file holds all but "
	  "the last quarter second; if the disk fills, every whole record that fitted.\n\n"
	  "Binaries with samples are copied to perf's build-id cache, in ~/.debug or "
	  "$PERF_BUILDID_DIR, so that they keep their names when they are deleted or rebuilt." },
	{ "EXIT STATUS",
	  "The command's; 128 + N if signal N ended it; 127 if it is missing; 126 if it cannot be "
	  "executed. Without a command, 0. 129 is for a mistake in the options, 141 for a closed "
	  "pipe, and 1 for any other failure of sonde's own." },
	{ "EXAMPLES", "    sonde record -g ./app\n"
		      "    sonde record -g -p 1234 sleep 10\n"
		      "    sonde record -e syscalls:sys_enter_write --filter 'fd == 2' make\n"
		      "    sonde record -a -g --overwrite --switch-output" },
	{ 0 },
};

static struct error *conflicts_check(const struct record_settings *settings)
{
	const struct target *target = &settings->target;
	const struct sampling *sampling = &settings->sampler.sampling;
	bool attaches = target->pids.count || target->tids.count;
	bool overwrites = sampling->overwrite || (settings->events.count &&
						  settings->events.items[0]->attr.write_backward);
	const struct {
		bool holds;
		const char *message;
	} conflicts[] = {
		{ target->everyone && attaches,
		  "-a is every process, so it cannot go with -p or -t" },
		{ target->by_user && attaches,
		  "-u is all of a user's, so it cannot go with -p or -t" },
		{ target->cgroups.count && (attaches || target->by_user),
		  "-G is all of a cgroup, so it cannot go with -p, -t or -u" },
		{ target->cgroups.count > MAX(settings->events.count, 1),
		  "-G names more cgroups than there are events" },
		{ sampling->frequency && sampling->period,
		  "-F and -c each set the rate: give one" },
		{ sampling->only_user && sampling->only_kernel,
		  "--all-user and --all-kernel leave nothing to sample: give one" },
		{ !settings->timestamps,
		  "samples are put in order by their times, so they must have them" },
		{ !*settings->output_path, "-o needs the name of a file" },
		{ switching_is_on(&settings->switching) && !strcmp(settings->output_path, "-"),
		  "--switch-output makes files, so it cannot go with -o -" },
		{ settings->switching.size && overwrites,
		  "under --overwrite a file does not grow, so switch by signal or by time" },
		{ settings->sampler.paused && !settings->toggles.count && !settings->control.kind,
		  "-D -1 waits for --control to start it, and there is none" },
	};

	for (size_t i = 0; i < COUNT_OF(conflicts); i++)
		if (conflicts[i].holds)
			return error_status(error_new("%s", conflicts[i].message), STATUS_USAGE);
	return NULL;
}

/* As in perf, -C and -G are of whole CPUs, unless there are threads to narrow. */
static void target_settle(struct record_settings *settings)
{
	struct target *target = &settings->target;
	bool attaches = target->pids.count || target->tids.count || target->by_user;

	target->everyone = !attaches && (target->everyone || target->cpus.count ||
					 target->cgroups.count || !settings->command);
	target->no_inherit =
		choice_or(settings->no_inherit, target->tids.count && !target->pids.count);
	settings->records_command = !attaches && !target->everyone;
	while (target->cgroups.count && target->cgroups.count < settings->events.count) {
		char *name =
			string_format("%s", settings->cgroup_leads ? target->cgroups.items[0] : "");
		*VECTOR_ADD(&target->cgroups) = name;
	}
}

static struct error *events_settle(struct record_settings *settings)
{
	struct sampling *sampling = &settings->sampler.sampling;

	sampling->unwind_registers = record_registers();
	if (settings->whole_stacks && !sampling->call_graph)
		sampling->call_graph = CALL_GRAPH_WHOLE;
	if (settings->events.count)
		return NULL;
	settings->lacks_pmu = !pmu_has_core("") || counter_refuses_cycles();
	return record_set_events(settings, settings->lacks_pmu ? "cpu-clock" : "cycles");
}

static void record_settings_cleanup(struct record_settings *settings)
{
	target_cleanup(&settings->target);
	perf_events_cleanup(&settings->events);
	free(settings->toggles.items);
}

static struct error *record_run(const struct command *self, char **argv, int *status)
{
	AUTO(record_settings)
	struct record_settings settings = { .arguments = argv,
					    .timestamps = true,
					    .output_path = "perf.data" };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	settings.command = *parsed.operands ? parsed.operands : NULL;
	settings.verbose &= !settings.quiet;
	TRY(conflicts_check(&settings));
	TRY(events_settle(&settings));
	target_settle(&settings);
	return settings.dry_run ? NULL : record_live(&settings, status);
}

const struct command record_command = {
	.name = "record",
	.summary = "sample a program or the system into perf.data",
	.usage = "[OPTION...] [[--] [VAR=value...] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(record_options),
	.manual = record_manual,
	.run = record_run,
};
