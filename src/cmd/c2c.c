/* `sonde c2c`, which only chooses among its subcommands. */
#include "cli/subcommand.h"
#include "cmd/commands.h"
#include "cmd/memory.h"

/* clang-format off */
static const struct option c2c_options[] = {
	{ .help = "Before or after record" },
	{ 'v', "verbose", NULL, "Say what is sampled and how." },

	{ .help = "Before or after report" },
	{ 'i', "input", "FILE", "The recording (perf.data), or - for standard input.",
	  .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it." },
};
/* clang-format on */

static const struct manual_section c2c_manual[] = {
	{ "DESCRIPTION",
	  "Samples loads and stores, and shows the cache lines that CPUs take from one another, "
	  "with the code and the data at each offset. Recording needs Intel's PEBS or AMD's IBS; "
	  "any machine can read the result, and perf's recordings too." },
	{ "EXAMPLES", "    sonde c2c record ./app && sonde c2c report\n"
		      "    sonde c2c record -u -a sleep 5" },
	{ 0 },
};

const struct command c2c_command = {
	.name = "c2c",
	.summary = "find the cache lines that CPUs contend for",
	.usage = "[OPTION...] record|report [ARGUMENT...]",
	OPTIONS(c2c_options),
	.manual = c2c_manual,
	.run = subcommand_run,
	.subcommand = &c2c_record_command,
};
