#include "cmd/trace_probes.h"

#include "cli/report.h"
#include "probe/call_events.h"
#include "syscalls/names.h"

struct trace_probe {
	struct probed_function function;
	const char *filter;		 /* or NULL */
	struct perf_event *entry, *exit; /* the second may be NULL */
};

void trace_probes_cleanup(struct trace_probes *probes)
{
	VECTOR_EACH(probe, &probes->all)
		probed_function_cleanup(&probe->function);
	free(probes->all.items);
	run_probes_cleanup(&probes->run);
}

/* Why a site's calls cannot be followed to their returns, or NULL. */
static const char *pairing_obstacle(const struct probed_function *function,
				    const struct target *target)
{
	const struct probe_site *site = function->site;

	if (site->no_return)
		return site->no_return->message;
	if (!site->is_entry)
		return "the probe is on a marker, in an inlined copy, or past a function's start";
	if (function->exits.fault)
		return function->exits.fault->message;
	return target->cpus.count ? "under -C, a call may return on a CPU that is not watched"
				  : NULL;
}

static void limits_tell(const struct trace_probes *probes, const struct target *target)
{
	const char *told = NULL, *told_of = NULL;

	VECTOR_EACH(probe, &probes->all) {
		const struct probe_site *site = probe->function.site;
		const char *obstacle = pairing_obstacle(&probe->function, target);
		if (!obstacle && site->result.fault)
			report_note("%s: its result is left out: %s", site->function,
				    site->result.fault->message);
		if (!obstacle || site->is_return ||
		    (told && !strcmp(told, obstacle) && !strcmp(told_of, site->function)))
			continue;
		told = obstacle;
		told_of = site->function;
		report_note("%s: entries are shown without returns: %s", told_of, told);
	}
}

static struct error *event_make(struct run_probes *run, struct trace_probe *probe, bool is_exit,
				struct perf_events *events)
{
	const struct probe_site *site = probe->function.site;
	const struct call_events calls = { site, probe->function.pairs, &probe->function.exits };
	AUTO_FREE char *name = run_probes_name(run, site);

	TRY(call_events_define(&calls, is_exit, run->group.name, name));
	TRY(run_probes_event(run, site, name, is_exit ? "__return" : "", events));

	struct perf_event *event = events->items[events->count - 1];
	event->terms.is_paired = probe->function.pairs;
	if (is_exit)
		event->terms.call_graph = EVENT_CALL_GRAPH_NONE;
	*(is_exit ? &probe->exit : &probe->entry) = event;
	return NULL;
}

/* On x86-64, newer kernels serve a probe through syscalls that the program never asked for. */
static void own_syscalls_hide(struct selection *selection)
{
	static const char *const names[] = { "uprobe", "uretprobe" };
	const struct syscall_table *table = &syscall_tables[ABI_X86_64];

	for (size_t i = 0; i < COUNT_OF(names); i++)
		selection->left_out[ABI_X86_64][syscall_named(table, names[i]) - table->calls] =
			true;
}

/* An argument that was written as NAME=... is shown by that name. */
static void arguments_rename(struct probe_site *site, const char *spec)
{
	VECTOR_EACH(argument, &site->arguments) {
		AUTO_FREE char *naming = string_format(" %s=", argument->field);
		if (!strstr(spec, naming))
			continue;
		free(argument->text);
		argument->text = string_format("%s", argument->field);
	}
}

static struct error *sites_find(struct trace_probes *probes, const struct trace_settings *settings)
{
	VECTOR_EACH(wish, &settings->probes) {
		struct error *error = run_probes_resolve(&probes->run, wish->text);
		if (error)
			return error_prefix(error, "--probe");
		while (probes->all.count < probes->run.sites.count) {
			arguments_rename(&probes->run.sites.items[probes->all.count], wish->text);
			*VECTOR_ADD(&probes->all) = (struct trace_probe){ .filter = wish->filter };
		}
	}
	return NULL;
}

struct error *trace_probes_make(struct trace_probes *probes, struct trace_settings *settings,
				struct perf_events *events, rule_list *rules)
{
	AUTO(exit_finder) struct exit_finder finder = { 0 };

	if (!settings->probes.count)
		return NULL;
	TRY(sites_find(probes, settings));
	for (size_t i = 0; i < probes->all.count; i++) {
		struct trace_probe *probe = &probes->all.items[i];
		const struct probe_site *site = probe->function.site = &probes->run.sites.items[i];
		if (site->is_entry && !site->is_return && !site->no_return)
			TRY(probe_exits_find(&finder, site, &probe->function.exits));
		probe->function.pairs =
			!site->is_return && !pairing_obstacle(&probe->function, &settings->target);
		/* Events start in order, and so no entry is seen before its return can be. */
		if (probe->function.pairs)
			TRY(event_make(&probes->run, probe, true, events));
		TRY(event_make(&probes->run, probe, false, events));
	}
	while (rules->count < events->count) {
		*VECTOR_ADD(rules) = (struct event_rule){ ROLE_CALL };
		*VECTOR_ADD(&settings->target.cgroups) =
			string_format("%s", settings->tracer.cgroup ?: "");
	}
	if (!settings->tracer.selection.narrowed)
		own_syscalls_hide(&settings->tracer.selection);
	run_probes_tell(&probes->run);
	limits_tell(probes, &settings->target);
	return NULL;
}

/* The kernel would filter the entries alone, and leave their returns with nothing to pair with. */
static struct error *filter_make(struct trace_probe *probe, struct payload_plans *plans)
{
	const struct payload_plan *plan = payload_plan(plans, probe->entry->attr.config);
	struct error *error = payload_filter_new(plan, probe->filter, &probe->function.filter);

	return error ? error_status(error_prefix(error, "--filter"), STATUS_USAGE) : NULL;
}

struct error *trace_probes_watch(struct trace_probes *probes, struct payload_plans *plans,
				 struct function_calls *calls)
{
	VECTOR_EACH(probe, &probes->all) {
		TRY(probed_function_bind(&probe->function, plans->tracepoints, probe->entry,
					 probe->exit));
		if (probe->filter)
			TRY(filter_make(probe, plans));
		function_calls_watch(calls, &probe->function, probe->entry, probe->exit);
	}
	return NULL;
}
