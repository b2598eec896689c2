/* `sonde stat`: what its options come to, and the runs that they describe. */
#pragma once

#include "capture/counting/meter.h"
#include "cli/command.h"
#include "cmd/record_control.h"
#include "cmd/run_probes.h"
#include "view/output.h"
#include "view/stat_view.h"

/* How counts are printed, whether they are live or recorded. */
struct stat_printing {
	struct stat_style style;
	bool groups_digits, scales, appends;
	const char *path;
	const char *log_fd;
};

struct stat_settings {
	struct target target;
	struct perf_events events;
	size_t latest_events; /* the index of the first that the last -e gave */
	struct run_probes probes;
	unsigned detail;
	bool counts_nothing, only_user, only_kernel, is_one_group;
	bool cgroup_leads; /* -G came before any event, and so is for all */
	const char *each_cgroup;
	enum choice no_inherit;
	bool aggregations[AGGREGATE_THREAD + 1]; /* those that were asked for */
	enum aggregation aggregation;
	char **command;	      /* NULL if there is none */
	struct region region; /* its name is NULL if there is none */

	uint64_t runs;		 /* 0 for ever */
	uint64_t delay;		 /* NEVER to wait for --control */
	uint64_t timeout;	 /* or 0 */
	uint64_t interval;	 /* or 0 */
	uint64_t most_intervals; /* or 0 */
	bool summary, syncs, quiet, verbose;
	const char *before, *after; /* for the shell */
	struct control_spec control;
	struct stat_printing printing;
};

struct error *stat_live(struct stat_settings *settings, int *status) MUST_CHECK;

/* The default set of perf. */
struct error *stat_events_add_defaults(struct perf_events *events,
				       const struct target *target) MUST_CHECK;
/* Whether user_time or system_time is among them. */
bool stat_events_take_usage(const struct perf_events *events);
/* Adds the defaults and the events of -d, and applies the options that change every event. */
struct error *stat_events_settle(struct stat_settings *settings) MUST_CHECK;

/* Finds the function of --region, and makes one group of the events and its entries. */
struct error *stat_region_settle(struct stat_settings *settings) MUST_CHECK;
void stat_region_cleanup(struct region *region);
void stat_region_note_status(const struct meter *meter, int status);
void stat_region_note_sites(const struct meter *meter);
void stat_region_note_doubts(const struct meter *meter);

/* Also takes the digits' grouping from the locale, for text. */
struct error *stat_output_open(struct stat_printing *printing, struct output *output) MUST_CHECK;
void stat_output_begin(const struct stat_printing *printing, struct output *output);
/* As 'make -j4', or process id '12'. The caller frees it. */
char *stat_subject(const struct target *target, char **command);

/* Says what the counts leave out. Without `all`, only what the counts do not show themselves. */
void stat_notes_print(const struct meter *meter, bool all);
/* The part of that which may differ from run to run. */
void stat_notes_print_losses(const struct meter *meter);

/* Rows for a table whose settings have `printing`. */
/* clang-format off */
#define STAT_PRINTING_OPTIONS                                                                      \
	{ 'x', "field-separator", "TEXT", "Print fields with this between them.",                  \
	  AT(printing.style.separator), option_set_text },                                         \
	{ 'j', "json-output", NULL, "Print a JSON object for each count.", AT(printing.style.json) }, \
	{ 'o', "output", "FILE", "Print to this file.",                                            \
	  AT(printing.path), option_set_text, .completion = COMPLETE_FILE },                       \
	{ 0, "append", NULL, "Add to the end of that file.", AT(printing.appends) },               \
	{ 0, "log-fd", "FD", "Print to this open file descriptor.",                                \
	  AT(printing.log_fd), option_set_text },                                                  \
	{ 'B', "big-num", NULL, "Group digits as the locale does.", AT(printing.groups_digits),    \
	  .on_by_default = true },                                                                 \
	{ 0, "scale", NULL, "Scale up a count that had a counter for only part of the time.",      \
	  AT(printing.scales), .on_by_default = true }
/* clang-format on */
