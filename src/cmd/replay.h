/* What the commands that read a recording share: their common options, and one pass over it. */
#pragma once

#include "abi/trace_record.h"
#include "analysis/weigher.h"
#include "cli/command.h"
#include "cmd/time_ranges.h"
#include "datafile/reader.h"
#include "events/tracepoint.h"
#include "hwtrace/traced.h"
#include "stack/walk.h"
#include "stream/order.h"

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

/* Setters for the rows below. */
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
	  AT(replay.search.symfs), option_set_text, .completion = COMPLETE_FILE },                 \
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

struct replay {
	const struct perf_events *events;	   /* those that its samples come with */
	const struct perf_events *recorded_events; /* the same, before any weighing */
	const struct facts *facts;
	struct machine *machine;
	struct places *places;
	struct tracepoints *tracepoints; /* or NULL */
	bool shows_inlines;		 /* by default: its stacks were unwound, now or by sonde */
	bool has_trace;			 /* of the hardware, whether or not it can be decoded */
	enum weighing weighing;
	bool gives_wakers;	 /* set by a command that wants ACTIVITY_WAKING under WEIGH_WALL */
	bool prints_to_terminal; /* set by a command that does so as it reads, to have no progress
				    bar */
	/* Set by a command that must see every record as it is in the file, before it is applied.
	 */
	void (*tap)(void *context, const struct perf_record *record);
	void *tap_context;
};

/* A record that has been applied to the machine. */
struct replayed {
	struct perf_record record;
	/* For a sample. One that reads a group comes once for each member, with its own period. */
	const char *comm;
	struct frame leaf;
	enum activity activity;
	const struct traced *traced; /* NULL unless it was decoded from a hardware trace */
	const struct trace_gap *gap; /* for PERF_TYPE_AUXTRACE_ERROR */
	bool selected;		     /* by --comms, --dsos, --symbols, --pid and --tid */
};

/* What is read without -i. It may wait for standard input. */
const char *replay_default_input(void);

/* For a command that takes none. */
struct error *replay_refuse_operands(char **operands) MUST_CHECK;

struct error *replay_open(const struct replay_settings *settings, struct replay **ret) MUST_CHECK;
void replay_free(struct replay *replay);
DEFINE_CLEANUP(replay, struct replay, replay_free)

/*
 * The next record in time order, valid until the next call; NULL at the end, or at damage. Samples
 * outside --time and --cpu never come.
 */
const struct replayed *replay_next(struct replay *replay);

/* The stack of the sample that came last, within --max-stack. */
struct stack replay_stack(struct replay *replay);

/* By --comms, --pid, --tid, --cpu and --time. */
bool replay_selects_call(const struct replay *replay, const struct record *call);

/* Says what the reader passed over, and whether the order may be wrong. */
void notes_of_reading(const struct reader *reader, const struct order *order);

/*
 * To be called after the output. Says on standard error what makes it less than true: losses, cut
 * stacks, and binaries without names. Returns the damage, if there was any.
 */
struct error *replay_finish(struct replay *replay) MUST_CHECK;
