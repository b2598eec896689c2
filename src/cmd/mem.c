/* `sonde mem`, which only chooses among its subcommands. */
#include "cli/subcommand.h"
#include "cmd/commands.h"
#include "cmd/memory.h"

/* clang-format off */
static const struct option mem_options[] = {
	{ .help = "Before or after record and report" },
	{ 't', "type", "TYPES", "The accesses: load, store, or load,store (the default).",
	  .completion = COMPLETE_CHOICES, .choices = "load store" },
	{ 'C', "cpu", "CPUS", "Only these CPUs, such as 0,2-3." },
	{ 'p', "phys-data", NULL, "Record or show physical addresses." },
	{ 0, "data-page-size", NULL, "Record or show the size of the data's page." },

	{ .help = "Before or after record" },
	{ 0, "ldlat", "CYCLES", "Sample only the loads that take longer than this." },

	{ .help = "Before or after report" },
	{ 'i', "input", "FILE", "The recording (perf.data), or - for standard input.",
	  .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it." },
	{ 'D', "dump-raw-samples", NULL, "Print each sample on a line of its own." },
	{ 'x', "field-separator", "TEXT", "Put this between the columns." },
	{ 'U', "hide-unresolved" }, { 'v', "verbose" },
};
/* clang-format on */

static const struct manual_section mem_manual[] = {
	{ "DESCRIPTION",
	  "Samples loads and stores, and shows which level of memory served them, how long that "
	  "took, and which data they were for. Recording needs Intel's PEBS or AMD's IBS; any "
	  "machine can read the result, and perf's recordings too." },
	{ "EXAMPLES", "    sonde mem record ./app && sonde mem report\n"
		      "    sonde mem -t load record --ldlat 100 --pid 1234 sleep 10" },
	{ 0 },
};

const struct command mem_command = {
	.name = "mem",
	.summary = "sample loads and stores, and show where they were served",
	.usage = "[OPTION...] record|report [ARGUMENT...]",
	OPTIONS(mem_options),
	.manual = mem_manual,
	.run = subcommand_run,
	.subcommand = &mem_record_command,
};
