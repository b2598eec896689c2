#include "cmd/stat.h"

#include "base/parse.h"
#include "cli/conflict.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/observe.h"
#include "cmd/record_values.h"
#include "events/parse.h"

#define AT(member) offsetof(struct stat_settings, member)

static struct error *set_events(void *settings, const char *text)
{
	struct stat_settings *stat = settings;

	stat->latest_events = stat->events.count;
	return events_parse_counted("", text, &stat->events);
}

static struct error *set_probe(void *settings, const char *text)
{
	struct stat_settings *stat = settings;

	stat->latest_events = stat->events.count;
	return run_probes_add(&stat->probes, text, &stat->events);
}

static struct error *set_filter(void *settings, const char *text)
{
	struct stat_settings *stat = settings;

	return events_filter(&stat->events, stat->latest_events, text);
}

static struct error *set_cgroups(void *settings, const char *text)
{
	struct stat_settings *stat = settings;

	stat->cgroup_leads = target_name_cgroups(&stat->target, stat->events.count, text);
	return NULL;
}

static struct error *set_runs(void *runs, const char *text)
{
	return parse_integer(text, 0, INT32_MAX, runs);
}

static struct error *set_delay(void *delay, const char *text)
{
	*(uint64_t *)delay = NEVER;
	return strcmp(text, "-1") ? parse_duration(text, delay) : NULL;
}

static struct error *set_span(void *span, const char *text)
{
	TRY(parse_duration(text, span));
	return *(uint64_t *)span < MILLISECOND ? error_new("'%s' is less than 1 ms", text) : NULL;
}

/* clang-format off */
static const struct option stat_options[] = {
	{ .help = "Events" },
	{ 'e', "event", "EVENTS",
	  "What to count, in place of the default set. Braces make a group, which is counted as one.",
	  0, set_events },
	{ 0, "probe", "SPEC",
	  "Count the hits of a probe, made for this run: BINARY:FUNCTION, or one of the kernel's.",
	  0, set_probe, .ours = true },
	{ 0, "filter", "FILTER",
	  "Only those hits of the tracepoints of the -e before it that pass, such as 'fd == 1'.",
	  0, set_filter },
	{ 'd', "detailed", NULL, "Add the data caches; twice, the other caches; three times, prefetches.",
	  AT(detail), .is_level = true },
	{ 'g', "group", NULL, "Make one group of all the events.", AT(is_one_group) },
	{ 'n', "null", NULL, "Count nothing, and only take the time.", AT(counts_nothing) },
	{ 0, "all-user", NULL, "Count user space alone.", AT(only_user) },
	{ 0, "all-kernel", NULL, "Count the kernel alone.", AT(only_kernel) },

	{ .help = "Targets" },
	{ 'a', "all-cpus", NULL,
	  "Count the whole system. This is the default without a command or another target.",
	  AT(target.everyone) },
	{ 'C', "cpu", "CPUS", "Count what runs on these CPUs, such as 0,2-3.",
	  AT(target.cpus), option_set_cpus },
	{ 'p', "pid", "PIDS", "Count these running processes, and what they start.",
	  AT(target.pids), option_set_ids, .completion = COMPLETE_PID },
	{ 't', "tid", "TIDS", "Count these running threads alone.",
	  AT(target.tids), option_set_ids, .completion = COMPLETE_PID },
	{ 'G', "cgroup", "NAMES",
	  "Count only in a cgroup: one name for all the events before it, or one for each.",
	  0, set_cgroups },
	{ 0, "for-each-cgroup", "NAMES",
	  "Count every event in each of these cgroups. A name may be a regular expression.",
	  AT(each_cgroup), option_set_once },
	{ 'i', "no-inherit", NULL, "Leave out the threads and processes that the target starts.",
	  AT(no_inherit), .is_choice = true },
	{ 0, "region", "FUNCTION",
	  "Count only while this function runs, with its callees. BINARY:FUNCTION is one of a library or of another program.",
	  AT(region.name), option_set_once, .ours = true },

	{ .help = "Rows" },
	{ 'A', "no-aggr", NULL, "A row for each CPU.", AT(aggregations[AGGREGATE_CPU]) },
	{ 0, "per-core", NULL, "For each core.", AT(aggregations[AGGREGATE_CORE]) },
	{ 0, "per-die", NULL, "For each die.", AT(aggregations[AGGREGATE_DIE]) },
	{ 0, "per-socket", NULL, "For each socket.", AT(aggregations[AGGREGATE_SOCKET]) },
	{ 0, "per-node", NULL, "For each NUMA node.", AT(aggregations[AGGREGATE_NODE]) },
	{ 0, "per-thread", NULL, "For each thread of the command, or of -p or -t.",
	  AT(aggregations[AGGREGATE_THREAD]) },

	{ .help = "Time" },
	{ 'r', "repeat", "N", "Run the command N times, and print means and their errors. 0 is for ever.",
	  AT(runs), set_runs },
	{ 0, "table", NULL, "With -r, list the time of each run.", AT(printing.style.table) },
	{ 0, "pre", "COMMAND", "Have the shell run this before each run.", AT(before), option_set_once },
	{ 0, "post", "COMMAND", "And this after.", AT(after), option_set_once },
	{ 'S', "sync", NULL, "Write out dirty pages before each run.", AT(syncs) },
	{ 'D', "delay", "MS", "Start counting after this long. -1 waits for --control.",
	  AT(delay), set_delay },
	{ 0, "timeout", "MS", "Stop after this long, and send the command SIGTERM.",
	  AT(timeout), set_span },
	{ 'I', "interval-print", "MS", "Print what was counted in each span of this length, from 1 ms.",
	  AT(interval), set_span },
	{ 0, "interval-count", "N", "Stop after N intervals.", AT(most_intervals), option_set_count },
	{ 0, "summary", NULL, "Print the totals after the intervals.", AT(summary) },
	{ 0, "no-csv-summary", NULL, "With -x, do not start those totals with 'summary'.",
	  AT(printing.style.plain_summary) },
	{ 0, "control", "CHANNEL",
	  "Obey enable, disable, stop and ping from fifo:IN[,ACK] or fd:IN[,ACK].",
	  AT(control), record_set_control },

	{ .help = "Output" },
	STAT_PRINTING_OPTIONS,
	{ 0, "quiet", NULL, "Leave out the notes on what could not be counted.", AT(quiet) },
	{ 'v', "verbose", NULL, "Say when counting starts, and print the notes under -x and -j too.",
	  AT(verbose) },

	{ 'M', "metrics", "METRICS" }, { 'T', "transaction" }, { 'b', "bpf-prog", "ID" },
	{ 0, "bpf-counters" }, { 0, "cputype", "TYPE" }, { 0, "hybrid-merge" },
	{ 0, "interval-clear" }, { 0, "iostat" }, { 0, "metric-no-group" }, { 0, "metric-no-merge" },
	{ 0, "metric-only" }, { 0, "no-merge" }, { 0, "percore-show-thread" }, { 0, "smi-cost" },
	{ 0, "td-level", "N" }, { 0, "topdown" }, { 0, "affinity" }, { 0, "metric-no-threshold" },
	{ 0, "per-cache" }, { 0, "per-cluster" }, { 0, "pmu-filter", "PMU" }, { 0, "record-tpebs" },
	{ 0, "tpebs-mode", "MODE" },
};
/* clang-format on */

static const struct manual_section stat_manual[] = {
	{ "DESCRIPTION",
	  "Counts events in a command, with its threads and children, in running processes or on "
	  "whole CPUs, and prints the counts to standard error in perf's layouts. Leading "
	  "VAR=value words set the command's environment alone.\n\n"
	  "With both a command and another target, that target is counted for as long as the "
	  "command runs.\n\n"
	  "Besides the events of 'sonde list', -e takes duration_time, user_time and "
	  "system_time." },
	{ "COUNTS",
	  "<not supported> means that the machine lacks the event. <not counted> means that it was "
	  "switched off, or never had a counter. 0 means that it did not happen.\n\n"
	  "When events take turns on the counters, each count is scaled up to the whole run, and "
	  "its line ends with the share of the time for which it was counted.\n\n"
	  "Without privilege, an event that leaves out the kernel is marked :u. Context switches "
	  "and migrations are whole even then." },
	{ "EXIT STATUS",
	  "The command's, and with -r the first that is not 0; 128 + N if signal N ended it; 127 "
	  "if it is missing; 126 if it cannot be executed. Without a command, 0. 129 is for a "
	  "mistake in the options, and 1 for any other failure of sonde's own." },
	{ "EXAMPLES", "    sonde stat make\n"
		      "    sonde stat -r 10 -e '{cycles,instructions}' ./app\n"
		      "    sonde stat --per-thread -e task-clock,cs ./app\n"
		      "    sonde stat --region solve ./app\n"
		      "    sonde stat -a -I 100 -x, --per-core" },
	{ 0 },
};

static struct error *conflicts_check(const struct stat_settings *settings, size_t aggregations)
{
	const struct target *target = &settings->target;
	bool attaches = target->pids.count || target->tids.count;
	bool by_thread = settings->aggregation == AGGREGATE_THREAD;
	bool repeats = settings->runs != 1;
	bool has_region = settings->region.name;
	const struct conflict conflicts[] = {
		{ target->everyone && attaches,
		  "-a, -C and cgroups are of whole CPUs, so they cannot go with -p or -t" },
		{ target->cgroups.count && settings->each_cgroup,
		  "-G and --for-each-cgroup each choose the cgroups: give one" },
		{ target->cgroups.count > MAX(settings->events.count, 1),
		  "-G names more cgroups than there are events before it" },
		{ aggregations > 1, "-A and the --per options each choose the rows: give one" },
		{ aggregations && !by_thread && !target->everyone,
		  "rows for CPUs, cores, dies, sockets or nodes need -a or -C" },
		{ by_thread && target->everyone,
		  "--per-thread needs a command, -p or -t, and not -a" },
		{ by_thread && repeats,
		  "each run has threads of its own, so --per-thread cannot go with -r" },
		{ aggregations && stat_events_take_usage(&settings->events),
		  "user_time and system_time are of the whole target, so they cannot be split in "
		  "rows" },
		{ settings->counts_nothing &&
			  (settings->events.count || settings->detail || settings->is_one_group),
		  "-n counts nothing, so it cannot go with -e, -d or -g" },
		{ settings->only_user && settings->only_kernel,
		  "--all-user and --all-kernel leave nothing to count: give one" },
		{ repeats && !settings->command, "-r needs a command to repeat" },
		{ repeats && settings->interval,
		  "-r averages whole runs, so it cannot go with -I" },
		{ settings->printing.style.table && settings->runs < 2,
		  "--table needs -r, with 2 runs or more" },
		{ settings->printing.style.table && !stat_style_is_text(&settings->printing.style),
		  "--table is text, so it cannot go with -x or -j" },
		{ settings->most_intervals && !settings->interval, "--interval-count needs -I" },
		{ settings->summary && !settings->interval, "--summary needs -I" },
		{ settings->printing.style.plain_summary &&
			  !(settings->summary && settings->printing.style.separator),
		  "--no-csv-summary needs -x and --summary" },
		{ settings->delay == NEVER && !settings->control.kind,
		  "-D -1 waits for --control to start it, and there is none" },
		{ has_region && target->everyone,
		  "--region needs a command, -p or -t, and not -a, -C or cgroups" },
		{ has_region && (settings->interval || settings->control.kind),
		  "--region counts whole calls, so it cannot go with -I or --control" },
		{ has_region && settings->probes.sites.count,
		  "--region has probes of its own, so it cannot go with --probe" },
		{ has_region && settings->counts_nothing,
		  "-n takes the time of the whole run, so it cannot go with --region" },
	};

	return conflict_refuse(CONFLICTS_FIRST(conflicts));
}

/* As in perf, an uncore's events make the whole system the target. */
static struct error *stat_settle(struct stat_settings *settings)
{
	struct target *target = &settings->target;
	bool attaches = target->pids.count || target->tids.count;
	bool all_uncore = false;
	size_t aggregations = 0;

	VECTOR_EACH(event, &settings->events) {
		if ((*event)->attr.type == PERF_TYPE_TOOL)
			continue;
		all_uncore = (*event)->terms.is_uncore;
		if (!all_uncore)
			break;
	}
	for (size_t i = 0; i < COUNT_OF(settings->aggregations); i++) {
		aggregations += settings->aggregations[i];
		settings->aggregation = settings->aggregations[i] ? i : settings->aggregation;
	}
	target->everyone |= target->cpus.count || target->cgroups.count || settings->each_cgroup ||
			    (!attaches && (!settings->command || all_uncore));
	target->no_inherit =
		choice_or(settings->no_inherit, target->tids.count && !target->pids.count);
	settings->printing.style.shows_usage = !attaches && !target->everyone;
	TRY(conflicts_check(settings, aggregations));
	TRY(stat_events_settle(settings));
	if (!settings->quiet)
		run_probes_warn(&settings->probes);
	return settings->region.name ? stat_region_settle(settings) : NULL;
}

static void stat_settings_cleanup(struct stat_settings *settings)
{
	target_cleanup(&settings->target);
	perf_events_cleanup(&settings->events);
	run_probes_cleanup(&settings->probes);
	stat_region_cleanup(&settings->region);
}

static struct error *stat_run(const struct command *self, char **argv, int *status)
{
	AUTO(stat_settings)
	struct stat_settings settings = { .runs = 1,
					  .printing = { .groups_digits = true, .scales = true } };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	settings.command = *parsed.operands ? parsed.operands : NULL;

	bool escaped = parsed.operands > argv && !strcmp(parsed.operands[-1], "--");
	const char *word = settings.command && !escaped ? *settings.command : "";
	if (!strcmp(word, "report"))
		return self->subcommand->run(self->subcommand, argv, status);
	if (!strcmp(word, "record"))
		return error_status(error_hint(error_new("perf's 'stat record' is not in sonde"),
					       "'sonde record --counts' stores the totals"),
				    STATUS_USAGE);
	TRY(stat_settle(&settings));
	return stat_live(&settings, status);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events in a program or the system",
	.usage = "[OPTION...] [[--] [VAR=value...] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(stat_options),
	.manual = stat_manual,
	.run = stat_run,
	.subcommand = &stat_report_command,
};
