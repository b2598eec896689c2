#include "cmd/run_probes.h"

#include <string.h>

#include "cli/report.h"
#include "events/parse.h"
#include "probe/exits.h"
#include "probe/tracefs.h"

void run_probes_cleanup(struct run_probes *probes)
{
	AUTO(error) struct error *error = probe_group_close(&probes->group);

	if (error)
		report_error(error);
	probe_sites_cleanup(&probes->sites);
}

/* As an entry takes the parameters if none is named, so a %return takes the result. */
static void result_offer(struct probe_site *site)
{
	if (!site->is_return || site->arguments.count || !site->result.text)
		return;
	*VECTOR_ADD(&site->arguments) = site->result;
	site->result = (struct probe_argument){ 0 };
}

struct error *run_probes_resolve(struct run_probes *probes, const char *text)
{
	size_t first = probes->sites.count;

	TRY(probe_resolve_call(text, &probes->sites));
	for (size_t i = first; i < probes->sites.count; i++)
		result_offer(&probes->sites.items[i]);
	TRY(dynamic_events_check(!probes->sites.items[first].path));
	return probes->group.janitor ? NULL : probe_group_open(&probes->group);
}

char *run_probes_name(struct run_probes *probes, const struct probe_site *site)
{
	return string_format("%.50s_%zu", site->name, ++probes->made);
}

struct error *run_probes_event(const struct run_probes *probes, const struct probe_site *site,
			       const char *name, const char *suffix, struct perf_events *events)
{
	AUTO_FREE char *tracepoint = string_format("%s:%s", probes->group.name, name);

	TRY(events_parse("", tracepoint, events));

	struct perf_event *event = events->items[events->count - 1];
	free(event->name);
	event->name = string_format("%s:%s%s", site->group, site->name, suffix);
	return NULL;
}

static bool sites_are_namesakes(const struct probe_site *a, const struct probe_site *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->group, b->group);
}

/* One event for `first`, and for the later sites that have its name. */
static struct error *namesakes_add(struct run_probes *probes, const struct probe_site *first,
				   struct perf_events *events)
{
	const struct probe_site *end = probes->sites.items + probes->sites.count;
	AUTO_FREE char *name = run_probes_name(probes, first);

	for (const struct probe_site *site = first; site < end; site++) {
		if (!sites_are_namesakes(site, first))
			continue;
		AUTO_FREE char *definition = probe_definition(site, probes->group.name, name);
		TRY(dynamic_event_add(definition, !site->path));
	}

	/* Those of earlier texts are other events, which are told apart as lasting probes are. */
	size_t rivals = 0;
	for (const struct probe_site *site = probes->sites.items; site < first; site++)
		rivals += sites_are_namesakes(site, first);
	AUTO_FREE char *suffix = rivals ? string_format("_%zu", rivals) : NULL;
	return run_probes_event(probes, first, name, suffix ?: "", events);
}

struct error *run_probes_add(struct run_probes *probes, const char *text,
			     struct perf_events *events)
{
	size_t first = probes->sites.count;

	TRY(run_probes_resolve(probes, text));
	for (size_t i = first; i < probes->sites.count; i++) {
		const struct probe_site *site = &probes->sites.items[i];
		const struct probe_site *earliest = &probes->sites.items[first];
		while (!sites_are_namesakes(earliest, site))
			earliest++;
		if (earliest == site)
			TRY(namesakes_add(probes, site, events));
	}
	return NULL;
}

/* A function's inlined copies may lack an argument by the hundred, all for one reason. */
static bool fault_was_told(const struct run_probes *probes, const struct probe_site *site,
			   const struct probe_argument *argument)
{
	for (const struct probe_site *other = probes->sites.items; other < site; other++) {
		if (strcmp(other->function, site->function) != 0)
			continue;
		VECTOR_EACH(told, &other->arguments)
			if (told->fault && !strcmp(told->text, argument->text) &&
			    !strcmp(told->fault->message, argument->fault->message))
				return true;
	}
	return false;
}

static bool site_stops_exceptions(struct exit_finder *finder, const struct probe_site *site)
{
	AUTO(probe_exits) struct probe_exits exits = { 0 };

	if (site->is_return)
		error_free(probe_exits_find(finder, site, &exits));
	return exits.may_unwind;
}

void run_probes_warn(const struct run_probes *probes)
{
	AUTO(exit_finder) struct exit_finder finder = { 0 };

	VECTOR_EACH(site, &probes->sites) {
		if (site->note)
			report_error(site->note);
		if (site_stops_exceptions(&finder, site))
			report_note(
				"%s: no exception can pass a %%return probe, so the program will "
				"abort if one tries",
				site->function);
	}
}

void run_probes_tell(const struct run_probes *probes)
{
	run_probes_warn(probes);
	VECTOR_EACH(site, &probes->sites) {
		VECTOR_EACH(argument, &site->arguments) {
			const struct error *fault = argument->fault;
			if (fault && !fault_was_told(probes, site, argument))
				report_note("%s: '%s' is left out: %s%s%s", site->function,
					    argument->text, fault->message, fault->hint ? "; " : "",
					    fault->hint ?: "");
		}
	}
}
