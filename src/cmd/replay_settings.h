/* The options that the commands that read a recording share, and what those select. */
#pragma once

#include "cli/command.h"
#include "cmd/time_ranges.h"
#include "stack/walk.h"

/* All zeroes selects everything, from perf.data. */
struct replay_settings {
	const char *input;
	bool force;
	struct module_search search;
	char *comms, *modules, *symbols; /* lists with commas, or NULL */
	id_list pids, tids, cpus;
	struct time_ranges time;
	uint64_t max_stack; /* 0 for no limit */
	bool weighs;	    /* the command has the options below */
	enum choice wall;
	bool latency;
	const char *itrace;	  /* as typed; "" for --itrace alone, and NULL without it */
	const char *usual_itrace; /* the command's own default, or NULL for report's */
	bool stitches_calls;	  /* --stitch-lbr */
	bool wants_branch_history;
};

void replay_settings_cleanup(struct replay_settings *settings);

/* The one name that the filter on a sort key lets through, or NULL. */
const char *replay_only_value(const struct replay_settings *settings, const char *key);

/* What is read without -i. It may wait for standard input. */
const char *replay_default_input(void);

/* If so, it can be read only once. */
bool input_is_pipe(const char *path);

/* For a command that takes none. */
struct error *replay_refuse_operands(char **operands) MUST_CHECK;

/* Setters for the rows below. */
struct error *replay_set_symfs(void *place, const char *text);
struct error *replay_set_names(void *list, const char *text);
struct error *replay_set_ids(void *list, const char *text);
struct error *replay_set_cpus(void *list, const char *text);
struct error *replay_set_depth(void *place, const char *text);
struct error *replay_set_itrace(void *place, const char *text);

/* Rows for a table whose AT() names a place in settings that have a member `replay`. */
/* clang-format off */
#define REPLAY_INPUT_OPTIONS                                                                       \
	{ .help = "Input" },                                                                       \
	{ 'i', "input", "FILE", "The recording (perf.data), or - for standard input.",             \
	  AT(replay.input), option_set_text, .completion = COMPLETE_FILE },                        \
	{ 'f', "force", NULL, "Read it whoever owns it.", AT(replay.force) },                      \
	{ 0, "symfs", "FOLDER", "Look for binaries under this folder.",                            \
	  AT(replay.search.symfs), replay_set_symfs, .completion = COMPLETE_FILE },                 \
	{ 0, "kallsyms", "FILE", "Take the kernel's names from this copy of /proc/kallsyms.",      \
	  AT(replay.search.kallsyms), option_set_text, .completion = COMPLETE_FILE },              \
	{ 'k', "vmlinux", "FILE", "Take the kernel's names from this ELF file.",                   \
	  AT(replay.search.vmlinux), option_set_text, .completion = COMPLETE_FILE }

#define REPLAY_OPTIONS                                                                             \
	REPLAY_INPUT_OPTIONS,                                                                      \
	{ .help = "Selection" },                                                                   \
	{ 'c', "comms", "NAMES", "Only samples of threads with these names.",                      \
	  AT(replay.comms), replay_set_names },                                                    \
	{ 'd', "dsos", "NAMES", "Only samples in these binaries.",                                 \
	  AT(replay.modules), replay_set_names },                                                  \
	{ 'S', "symbols", "NAMES", "Only samples in these functions.",                             \
	  AT(replay.symbols), replay_set_names },                                                  \
	{ 0, "pid", "PIDS", "Only samples of these processes.", AT(replay.pids), replay_set_ids }, \
	{ 0, "tid", "TIDS", "Only samples of these threads.", AT(replay.tids), replay_set_ids },   \
	{ 'C', "cpu", "CPUS", "Only samples on these CPUs.", AT(replay.cpus), replay_set_cpus },   \
	{ 0, "time", "RANGES",                                                                     \
	  "Only samples between seconds, as START,END, of which either may be left out; or in "    \
	  "shares of the recording, as 0%-50% or 10%/2.",                                          \
	  AT(replay.time), time_ranges_set },                                                      \
	{ 0, "max-stack", "N", "Use at most N frames of a stack.",                                 \
	  AT(replay.max_stack), replay_set_depth }

#define ITRACE_OPTION                                                                              \
	{ 0, "itrace", "WHAT", "Which samples to make of a hardware trace.",                       \
	  AT(replay.itrace), replay_set_itrace, .argument = ARGUMENT_ATTACHED }

#define STITCH_OPTION                                                                              \
	{ 0, "stitch-lbr", NULL,                                                                   \
	  "Lengthen an LBR call stack with that of the thread's sample before, where they meet.",  \
	  AT(replay.stitches_calls) }

#define WEIGHING_OPTIONS                                                                           \
	{ 0, "wall", NULL,                                                                         \
	  "Count the time that threads waited too, or not. It is the default if that was recorded.", \
	  AT(replay.wall), .is_choice = true, .on_by_default = true, .ours = true },               \
	{ 0, "latency", NULL,                                                                      \
	  "Weigh each sample by how few threads were running, so that serial phases stand out.",   \
	  AT(replay.latency) }
/* clang-format on */
