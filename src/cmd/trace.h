/* `sonde trace`: what its options come to, and the runs that they describe. */
#pragma once

#include "analysis/call_summary.h"
#include "cli/options.h"
#include "cmd/backend.h"
#include "view/trace_view.h"

/* An item of -e that is not a syscall. What it stands for depends on whether there is a file. */
struct event_wish {
	char *text;
	char *filter, *cgroup; /* or NULL */
};

struct trace_settings {
	struct target target;
	enum backend backend;
	struct tracer_options tracer;
	char **command; /* NULL if there is none */
	bool traces_command;
	const char *input; /* or NULL */
	bool force;

	enum choice syscalls;
	enum fault faults;
	VECTOR(struct event_wish) wishes;
	size_t latest_wishes; /* the index of the first that the last -e gave */
	VECTOR(struct event_wish) probes;
	bool probe_is_latest; /* and so takes the next --filter */
	const char *switch_on, *switch_off;
	bool shows_switches;
	VECTOR(const char *) paths;
	uint64_t max_events; /* 0 for no limit */
	uint64_t delay;

	struct sampling sampling; /* as --call-graph sets it */
	uint64_t max_stack, min_stack;
	uint64_t map_patience;

	bool summary;	   /* and no lines, unless... */
	bool with_summary; /* ...this is set */
	bool needs_tallies;
	struct summary_options summary_options;
	bool tool_stats;

	struct trace_style style;
	const char *output_path;
	bool json, sorts;
	bool fixes_string_limit; /* so a recording's own yields */
};

static inline bool trace_shows_calls(const struct trace_settings *settings)
{
	return !settings->summary || settings->with_summary;
}

/* Works out what the options mean together, or why they cannot be. */
struct error *trace_settle(struct trace_settings *settings, const struct parsed *parsed) MUST_CHECK;
void trace_settings_cleanup(struct trace_settings *settings);

struct error *trace_live(struct trace_settings *settings, int *status) MUST_CHECK;
struct error *trace_replay(struct trace_settings *settings) MUST_CHECK;
