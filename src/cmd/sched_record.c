/* `sonde sched record`: record's run, with the scheduler's tracepoints on every CPU. */
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/record_options.h"
#include "cmd/sched.h"

#define SCHED_EVENTS                                                            \
	"sched:sched_switch,sched:sched_stat_runtime,sched:sched_process_fork," \
	"sched:sched_wakeup_new,sched:sched_migrate_task,sched:sched_waking"

#define AT(member) offsetof(struct record_settings, member)

/* clang-format off */
static const struct option sched_record_options[] = {
	{ .help = "Events" },
	{ 'e', "event", "EVENTS", "Record these as well.", 0, record_set_events },
	RECORD_OPTIONS,
	{ 0, "latency" }, { 0, "off-cpu" },
};
/* clang-format on */

static const struct manual_section sched_record_manual[] = {
	{ "DESCRIPTION",
	  "Records every switch, wakeup and migration of the whole system, for as long as the "
	  "command runs, or until Ctrl-C. 'sonde sched latency', 'sonde sched timehist' and perf "
	  "read the file. It needs root, or CAP_PERFMON and a readable tracefs.\n\n"
	  "The options are those of 'sonde record'. -g gives stacks to the switches and to the "
	  "events of -e. A narrower target, such as -p, leaves out the switches and wakeups that "
	  "other tasks make, so most delays are then unknown: give --pid to timehist instead." },
	{ "EXIT STATUS", "That of 'sonde record'." },
	{ "EXAMPLES", "    sonde sched record sleep 5\n"
		      "    sonde sched record -g -z -o build.data make" },
	{ 0 },
};

/* `argv` is all that follows "sched", and starts with the word "record". */
static struct error *sched_record_run(const struct command *self, char **argv, int *status)
{
	AUTO(record_settings) struct record_settings settings = record_settings_of("sched", argv);
	struct target *target = &settings.target;
	struct parsed parsed;

	TRY(options_parse(self, argv + 1, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	settings.command = *parsed.operands ? parsed.operands : NULL;
	target->everyone |= !target->pids.count && !target->tids.count && !target->by_user;

	size_t first = settings.events.count;
	TRY(record_set_events(&settings, SCHED_EVENTS));
	for (size_t i = first; i < settings.events.count; i++) {
		struct perf_event *event = settings.events.items[i];
		/* -F and -c are for the events of -e. Of these, none can be spared. */
		event->terms.fixes_rate = true;
		event->attr.sample_period = 1;
		if (i > first)
			event->terms.call_graph = EVENT_CALL_GRAPH_NONE;
	}
	TRY(record_settle(&settings));
	return settings.dry_run ? NULL : record_live(&settings, status);
}

const struct command sched_record_command = {
	.name = "sched record",
	.summary = "write the scheduler's events to perf.data",
	.usage = "[OPTION...] [[--] [VAR=value...] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(sched_record_options),
	.manual = sched_record_manual,
	.run = sched_record_run,
	.sibling = &sched_latency_command,
};
