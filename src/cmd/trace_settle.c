/* What the options of `sonde trace` mean together. */
#include "cli/conflict.h"
#include "cmd/record_values.h"
#include "cmd/trace.h"

static bool cgroups_are_named(const struct trace_settings *settings)
{
	VECTOR_EACH(wish, &settings->wishes)
		if (wish->cgroup)
			return true;
	return settings->tracer.cgroup != NULL;
}

/* As in perf, -G is of whole CPUs. */
static void target_settle(struct trace_settings *settings)
{
	struct target *target = &settings->target;
	bool attaches = target->pids.count || target->tids.count;

	target->everyone |= !attaches && !settings->input &&
			    (target->by_user || cgroups_are_named(settings) || !settings->command);
	settings->traces_command = settings->command && !attaches;
}

static void syscalls_settle(struct trace_settings *settings)
{
	bool others_alone = settings->wishes.count ? !settings->tracer.cgroup
						   : settings->faults && settings->max_events;

	if (!settings->syscalls)
		settings->syscalls = others_alone && !settings->tracer.selection.narrowed
					     ? CHOICE_OFF
					     : CHOICE_ON;
}

static void stacks_settle(struct trace_settings *settings)
{
	struct sampling *sampling = &settings->sampling;
	bool is_implied =
		settings->max_stack || settings->min_stack || settings->tracer.stacks.kernel;

	/* With no file to keep small, a copy is as long as the stack, unless its size is given. */
	if (sampling->call_graph ? sampling->call_graph == CALL_GRAPH_DWARF && !sampling->stack_size
				 : is_implied)
		sampling->call_graph = CALL_GRAPH_WHOLE;
	settings->max_stack = settings->max_stack ?: sampling->most_frames;
	sampling->unwind_registers = settings->tracer.stacks.registers = record_registers();
	settings->tracer.stacks.mode = settings->syscalls == CHOICE_ON ? sampling->call_graph : 0;
	settings->tracer.stacks.size = sampling->stack_size;
}

static void summary_settle(struct trace_settings *settings)
{
	const struct summary_options *options = &settings->summary_options;

	settings->summary |= options->error_counts || options->histograms || options->most_rows ||
			     settings->needs_tallies;
	settings->with_summary |= options->run_times && !settings->summary;
	settings->summary |= settings->with_summary;
	settings->tracer.notes_cgroups = options->mode == SUMMARY_CGROUP;
	settings->tracer.spreads_tallies = options->histograms;
}

/* The option that needs each call to be looked at, or NULL. */
static const char *tallies_obstacle(const struct trace_settings *settings)
{
	const struct conflict obstacles[] = {
		{ settings->with_summary, "-S" },
		{ settings->input, "-i" },
		{ settings->backend >= BACKEND_PERF, "another --backend" },
		{ settings->max_events, "--max-events" },
		{ settings->paths.count, "--path" },
		{ settings->min_stack, "--min-stack" },
		{ settings->switch_on || settings->switch_off, "a --switch" },
		{ settings->tool_stats, "--tool_stats" },
	};

	return CONFLICTS_FIRST(obstacles);
}

static struct error *conflicts_check(const struct trace_settings *settings)
{
	const struct target *target = &settings->target;
	const struct tracer_options *tracer = &settings->tracer;
	bool attaches = target->pids.count || target->tids.count;
	bool has_calls = settings->syscalls == CHOICE_ON;
	const struct conflict conflicts[] = {
		{ target->everyone && attaches,
		  "-a is every process, so it cannot go with -p or -t" },
		{ cgroups_are_named(settings) && (attaches || target->by_user),
		  "-G is all of a cgroup, so it cannot go with -p, -t or -u" },
		{ target->everyone && target->no_inherit,
		  "--no-inherit needs a command or -p: the whole system includes children" },
		{ settings->input && settings->command,
		  "-i shows a recording, so it takes no command" },
		{ settings->input && settings->probes.count,
		  "--probe is for a live trace, and cannot go with -i" },
		{ settings->input && target->by_user,
		  "-u cannot go with -i: a recording has no user ids" },
		{ settings->input && (settings->backend || tracer->buffer_size),
		  "--backend and -m are for a live trace, and cannot go with -i" },
		{ !has_calls && !settings->input && !settings->faults && !settings->wishes.count &&
			  !settings->probes.count,
		  "--no-syscalls leaves nothing to show: add -F, or an event with -e" },
		{ !has_calls && settings->backend,
		  "--backend chooses how syscalls are caught, and those are off: add --syscalls" },
		{ !has_calls && tracer->selection.narrowed,
		  "-e names syscalls, and --no-syscalls has none" },
		{ !has_calls && (tracer->only_failures ||
				 (tracer->least_duration && !settings->probes.count) ||
				 settings->paths.count),
		  "--failure, --duration and --path choose among syscalls, and those are off: add "
		  "--syscalls" },
		{ settings->style.raw_samples && settings->json,
		  "--print-sample cannot go with --json, which has those fields in each object" },
		{ settings->shows_switches && !settings->switch_on && !settings->switch_off,
		  "--show-on-off-events needs --switch-on or --switch-off" },
		{ settings->tracer.stacks.mode == CALL_GRAPH_LBR,
		  "--call-graph lbr is for the CPU's own events, and a syscall is none: use dwarf, "
		  "or add --no-syscalls" },
		{ settings->max_stack && settings->min_stack > settings->max_stack,
		  "--min-stack is more than --max-stack" },
	};

	TRY(conflict_refuse(CONFLICTS_FIRST(conflicts)));
	if (settings->needs_tallies && tallies_obstacle(settings))
		return error_new(
			"--bpf-summary: with %s, the tables cannot be gathered in the kernel",
			tallies_obstacle(settings));
	if (!settings->input && selection_is_empty(&tracer->selection, host_abis[0]) &&
	    selection_is_empty(&tracer->selection, host_abis[1]))
		return error_new("none of the selected syscalls exists on %s",
				 syscall_tables[host_abis[0]].abi);
	return NULL;
}

/* A summary hides calls and faults, but not the other events, which a recording may have. */
static bool has_lines(const struct trace_settings *settings)
{
	return trace_shows_calls(settings) || settings->wishes.count || settings->probes.count ||
	       settings->input;
}

static void idle_options_note(const struct trace_settings *settings, const struct parsed *parsed)
{
	const char *reason = "a summary shows no calls; -S shows both";

	if (has_lines(settings))
		return;
	options_note_idle(parsed,
			  "time comm show-cpu sort-events libtraceevent_print force-btf "
			  "print-sample string-limit",
			  reason);
	if (!settings->min_stack)
		options_note_idle(parsed, "call-graph max-stack kernel-syscall-graph", reason);
}

struct error *trace_settle(struct trace_settings *settings, const struct parsed *parsed)
{
	struct tracer_options *tracer = &settings->tracer;

	target_settle(settings);
	summary_settle(settings);
	syscalls_settle(settings);
	stacks_settle(settings);
	TRY(conflicts_check(settings));
	idle_options_note(settings, parsed);
	settings->style.kernel_types &= has_lines(settings);

	if (settings->needs_tallies && !settings->backend)
		settings->backend = BACKEND_BPF;
	tracer->detail = trace_shows_calls(settings)  ? DETAIL_ALL
			 : tallies_obstacle(settings) ? DETAIL_ENDS
						      : DETAIL_TALLIES;
	if (!trace_shows_calls(settings) && !settings->min_stack)
		tracer->stacks.mode = CALL_GRAPH_NONE;
	tracer->needs_memory = settings->paths.count	      ? "--path"
			       : settings->style.kernel_types ? "--force-btf"
							      : NULL;
	tracer->notes_cpus = settings->style.cpu || settings->style.raw_samples || settings->json;
	settings->style.string_limit = tracer->string_limit;
	settings->style.probe_string_limit =
		settings->fixes_string_limit ? tracer->string_limit : SIZE_MAX;
	settings->style.verbose = tracer->verbose;
	return NULL;
}

void trace_settings_cleanup(struct trace_settings *settings)
{
	VECTOR_EACH(wish, &settings->wishes) {
		free(wish->text);
		free(wish->filter);
		free(wish->cgroup);
	}
	VECTOR_EACH(wish, &settings->probes) {
		free(wish->text);
		free(wish->filter);
	}
	free(settings->wishes.items);
	free(settings->probes.items);
	free(settings->paths.items);
	target_cleanup(&settings->target);
}
