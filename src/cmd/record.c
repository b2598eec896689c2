#include "cmd/record.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "cli/conflict.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/record_options.h"
#include "cmd/record_waits.h"
#include "host/pmu.h"

#define AT(member) offsetof(struct record_settings, member)

/* clang-format off */
static const struct option record_options[] = {
	{ .help = "Events" },
	{ 'e', "event", "EVENTS",
	  "What to sample. The default is cycles, or cpu-clock where there is no PMU.",
	  0, record_set_events },
	{ 0, "counts", NULL, "Also count the default events of stat, for 'sonde stat report'.",
	  AT(counts), .ours = true },
	{ 0, "off-cpu", NULL,
	  "Also record the time that threads wait, with its stacks and reasons. It implies -g.",
	  AT(off_cpu) },
	{ 0, "latency", NULL, "Record what 'sonde report --latency' needs: the context switches.",
	  AT(latency) },
	{ 0, "runtimes", NULL, "Have any Node.js or JVM that the command starts name its code.",
	  AT(readies_runtimes), .ours = true },
	RECORD_OPTIONS,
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
		      "    sonde record -g --probe libc.so.6:malloc ./app\n"
		      "    sonde record -j any_call,u ./app\n"
		      "    sonde record -e intel_pt//u --filter 'filter main @ ./app' ./app\n"
		      "    sonde record -a -g --overwrite --switch-output" },
	{ 0 },
};

static bool output_is_pipe(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout") ||
	       (!stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

static struct error *conflicts_check(const struct record_settings *settings)
{
	const struct target *target = &settings->target;
	const struct sampling *sampling = &settings->sampler.sampling;
	bool attaches = target->pids.count || target->tids.count;
	bool overwrites = sampling->overwrite || (settings->events.count &&
						  settings->events.items[0]->attr.write_backward);
	const struct conflict conflicts[] = {
		{ target->everyone && attaches,
		  "-a is every process, so it cannot go with -p or -t" },
		{ target->by_user && attaches,
		  "-u is all of a user's, so it cannot go with -p or -t" },
		{ target->cgroups.count && (attaches || target->by_user),
		  "-G is all of a cgroup, so it cannot go with -p, -t or -u" },
		{ target->cgroups.count > MAX(settings->events.count, 1),
		  "-G names more cgroups than there are events" },
		{ target->per_thread &&
			  (target->everyone || target->cpus.count || target->cgroups.count ||
			   !(attaches || target->by_user || settings->command)),
		  "--per-thread needs a command, -p, -t or -u, and cannot go with -a, -C or -G" },
		{ settings->any_branch && sampling->branches, "-b is -j any: give one" },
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
		{ settings->counts && (target->by_user || target->cgroups.count ||
				       (attaches && target->cpus.count)),
		  "--counts cannot go with -u, with -G, or with -C beside -p or -t" },
		{ settings->counts && switching_is_on(&settings->switching),
		  "--counts are of the whole run, so they cannot go with --switch-output" },
		{ settings->counts && !strcmp(settings->output_path, "-"),
		  "a pipe has no place for --counts, so they cannot go with -o -" },
		{ settings->packs && output_is_pipe(settings->output_path),
		  "a pipe has no place for names; pipe the recording into 'sonde pack'" },
		{ settings->sampler.paused && !settings->toggles.count && !settings->control.kind,
		  "-D -1 waits for --control to start it, and there is none" },
	};

	return conflict_refuse(CONFLICTS_FIRST(conflicts));
}

/* As in perf, -C and -G are of whole CPUs, unless there are threads to narrow. */
static void target_settle(struct record_settings *settings)
{
	struct target *target = &settings->target;
	bool attaches = target->pids.count || target->tids.count || target->by_user;

	target->everyone = !attaches && (target->everyone || target->cpus.count ||
					 target->cgroups.count || !settings->command);
	target->no_inherit =
		target->per_thread ||
		choice_or(settings->no_inherit, target->tids.count && !target->pids.count);
	settings->records_command = !attaches && !target->everyone;
	target_fill_cgroups(target, settings->events.count, settings->cgroup_leads);
}

/* With modifiers at most. Terms may be about the hardware, or give it another name. */
static bool event_is_cycles(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE &&
	       event->attr.config == PERF_COUNT_HW_CPU_CYCLES &&
	       !fnmatch("?(cpu-)cycles?(:*)", event->name, FNM_EXTMATCH);
}

/* As perf does, since so many scripts ask for cycles by name. */
static void event_make_clock(struct perf_event *event)
{
	AUTO_FREE char *name = event->name;

	event->name = string_format("cpu-clock%s", strchrnul(name, ':'));
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_CPU_CLOCK;
}

static bool pmu_is_lacking(struct record_settings *settings)
{
	return settings->lacks_pmu = !pmu_has_core("") || counter_refuses_cycles();
}

static struct error *events_settle(struct record_settings *settings)
{
	struct sampling *sampling = &settings->sampler.sampling;

	sampling->unwind_registers = record_registers();
	if (settings->any_branch)
		sampling->branches = PERF_SAMPLE_BRANCH_ANY;
	if (settings->whole_stacks && !sampling->call_graph)
		sampling->call_graph = CALL_GRAPH_WHOLE;
	VECTOR_EACH(event, &settings->events)
		if (event_is_cycles(*event) && pmu_is_lacking(settings))
			event_make_clock(*event);
	if (!settings->events.count)
		TRY(record_set_events(settings, settings->off_cpu || pmu_is_lacking(settings)
							? "cpu-clock"
							: "cycles"));
	/* perf finds a binary's unwind tables only through a mapping of them. */
	VECTOR_EACH(event, &settings->events)
		sampling->tracks_data |= !settings->traces &&
					 sampling_call_graph(sampling, *event) == CALL_GRAPH_DWARF;
	return NULL;
}

struct record_settings record_settings_of(const char *verb, char **arguments)
{
	return (struct record_settings){
		.verb = verb, .arguments = arguments, .timestamps = true, .output_path = "perf.data"
	};
}

struct error *record_settle(struct record_settings *settings)
{
	settings->verbose &= !settings->quiet;
	settings->packs |= settings->packs_source;
	TRY(conflicts_check(settings));
	TRY(waits_settle(settings));
	TRY(events_settle(settings));
	target_settle(settings);
	TRY(record_aux_settle(settings));
	if (!settings->quiet)
		run_probes_tell(&settings->probes);
	return NULL;
}

void record_settings_cleanup(struct record_settings *settings)
{
	target_cleanup(&settings->target);
	perf_events_cleanup(&settings->events);
	run_probes_cleanup(&settings->probes);
	free(settings->toggles.items);
	free(settings->address_filters);
}

static struct error *record_run(const struct command *self, char **argv, int *status)
{
	AUTO(record_settings)
	struct record_settings settings = record_settings_of("record", argv);
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	settings.command = *parsed.operands ? parsed.operands : NULL;
	TRY(record_settle(&settings));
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
