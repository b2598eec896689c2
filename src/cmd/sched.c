/* `sonde sched`, which only chooses among its subcommands. */
#include "cmd/sched.h"

#include "cli/subcommand.h"
#include "cmd/commands.h"

/* clang-format off */
static const struct option sched_options[] = {
	{ .help = "Before or after latency and timehist" },
	{ 'i', "input", "FILE", "The recording (perf.data), or - for standard input.",
	  .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it." },
	SCHED_UNBUILT_OPTIONS,
};
/* clang-format on */

static const struct manual_section sched_manual[] = {
	{ "DESCRIPTION",
	  "Records what the scheduler does, and shows how long tasks waited for a CPU: latency "
	  "for each task, and timehist for each switch. Both read perf's recordings too. "
	  "'sonde export --format timeline' draws each CPU's tasks and their wakeups." },
	{ "EXAMPLES", "    sonde sched record sleep 5 && sonde sched latency\n"
		      "    sonde sched record -g make && sonde sched timehist -w --pid 1234" },
	{ 0 },
};

static struct error *sched_run(const struct command *self, char **argv, int *status)
{
	static const struct unbuilt_subcommand unbuilt[] = {
		{ "map",
		  "'sonde sched timehist -V' and 'sonde export --format timeline' show each CPU" },
		{ "script", "'sonde script' prints the events" },
		{ "replay", "'sonde sched -h' lists the commands" },
		{ "stats", "'sonde sched -h' lists the commands" },
		{ 0 },
	};

	return subcommand_run_knowing(self, unbuilt, argv, status);
}

const struct command sched_command = {
	.name = "sched",
	.summary = "record the scheduler, and show who waited for a CPU",
	.usage = "[OPTION...] record|latency|timehist [ARGUMENT...]",
	OPTIONS(sched_options),
	.manual = sched_manual,
	.run = sched_run,
	.subcommand = &sched_record_command,
};
