/* -a, -d and -D. */
#include <signal.h>

#include "cli/report.h"
#include "cmd/probe.h"
#include "probe/name_filter.h"
#include "probe/tracefs.h"
#include "view/probe.h"

/* An order, resolved. Sites with the same name are one event. */
struct addition {
	struct probe_spec spec;
	probe_sites sites;
};

typedef VECTOR(struct addition) additions;

static void additions_cleanup(additions *list)
{
	VECTOR_EACH(addition, list) {
		probe_spec_cleanup(&addition->spec);
		probe_sites_cleanup(&addition->sites);
	}
	free(list->items);
}

static bool site_is_named(const struct probe_site *site, const char *group, const char *name)
{
	return !strcmp(site->group, group) && !strcmp(site->name, name);
}

static bool site_starts_event(const probe_sites *sites, const struct probe_site *site)
{
	for (const struct probe_site *other = sites->items; other < site; other++)
		if (site_is_named(other, site->group, site->name))
			return false;
	return true;
}

static struct error *additions_resolve(const struct probe_settings *settings, additions *list)
{
	VECTOR_EACH(order, &settings->orders) {
		struct addition *addition = VECTOR_ADD(list);

		*addition = (struct addition){ 0 };
		TRY(probe_spec_parse(order->text, &addition->spec));
		TRY(probe_resolve(order->text, &order->search, &addition->sites));
		VECTOR_EACH(site, &addition->sites)
			if (site->is_return && site->no_return)
				return error_prefix(TAKE(site->no_return),
						    "cannot probe the return of %s",
						    site->function);
	}
	return NULL;
}

static void notes_report(additions *list)
{
	VECTOR_EACH(addition, list) {
		VECTOR_EACH(site, &addition->sites) {
			if (site->note)
				report_error(site->note);
			if (!site_starts_event(&addition->sites, site))
				continue;
			VECTOR_EACH(argument, &site->arguments) {
				if (!argument->fault)
					continue;
				argument->fault =
					error_prefix(argument->fault, "%s:%s goes without '%s'",
						     site->group, site->name, argument->text);
				report_error(argument->fault);
			}
		}
	}
}

/* By one of the events, or by an addition before `last`. */
static bool name_is_taken(const dynamic_events *events, const additions *list, size_t last,
			  const char *group, const char *name)
{
	VECTOR_EACH(event, events)
		if (!strcmp(event->group, group) && !strcmp(event->name, name))
			return true;
	for (size_t i = 0; i < last; i++)
		VECTOR_EACH(site, &list->items[i].sites)
			if (site_is_named(site, group, name))
				return true;
	return false;
}

/* The kernel would quietly add a site to an event that has its name. */
static struct error *names_settle(additions *list, const dynamic_events *events, bool force)
{
	for (size_t i = 0; i < list->count; i++) {
		probe_sites *sites = &list->items[i].sites;

		VECTOR_EACH(site, sites) {
			if (!name_is_taken(events, list, i, site->group, site->name))
				continue;
			/* Two lines of a function share a name, by no choice of the user's. */
			if (!force && (list->items[i].spec.name ||
				       name_is_taken(events, list, 0, site->group, site->name)))
				return error_hint(
					error_new("the name %s:%s is taken", site->group,
						  site->name),
					"give another with NAME=, number it with -f, or remove "
					"the other probe with -d");

			AUTO_FREE char *old = string_format("%s", site->name);
			AUTO_FREE char *name = NULL;
			for (unsigned n = 1;
			     !name || name_is_taken(events, list, i + 1, site->group, name); n++) {
				free(name);
				name = string_format("%.58s_%u", old, n);
			}
			VECTOR_EACH(other, sites) {
				if (site_is_named(other, site->group, old)) {
					free(other->name);
					other->name = string_format("%s", name);
				}
			}
		}
	}
	return NULL;
}

struct error *probe_define(const struct probe_settings *settings)
{
	AUTO(additions) additions list = { 0 };
	AUTO(buffer) struct buffer out = { 0 };

	TRY(additions_resolve(settings, &list));
	TRY(names_settle(&list, &(dynamic_events){ 0 }, true));
	if (!settings->quiet)
		notes_report(&list);
	VECTOR_EACH(addition, &list) {
		VECTOR_EACH(site, &addition->sites) {
			AUTO_FREE char *line = probe_definition(site, site->group, site->name);
			probe_text_line(&out, line);
		}
	}
	return buffer_write(&out, STDOUT_FILENO, "standard output");
}

/* Moves the events that any -d matches to `doomed`. */
static struct error *removals_choose(const name_list *removals, dynamic_events *events,
				     dynamic_events *doomed)
{
	AUTO_FREE bool *is_chosen = memory_new(events->count + 1, sizeof(bool));
	size_t kept = 0;

	VECTOR_EACH(text, removals) {
		AUTO(name_filter) struct name_filter *filter = NULL;
		bool found = false;

		TRY(name_filter_parse(*text, &filter));
		VECTOR_EACH(event, events) {
			AUTO_FREE char *whole = string_format("%s:%s", event->group, event->name);
			if (name_filter_passes(filter, event->name, whole))
				found = is_chosen[event - events->items] = true;
		}
		if (!found)
			return error_hint(error_new("no probe matches '%s'", *text),
					  "`sonde probe -l` lists them");
	}
	VECTOR_EACH(event, events)
		*(is_chosen[event - events->items] ? VECTOR_ADD(doomed) : &events->items[kept++]) =
			*event;
	events->count = kept;
	return NULL;
}

static void removals_apply(const struct probe_settings *settings, const dynamic_events *doomed,
			   struct buffer *said, int *status)
{
	for (size_t i = 0; i < doomed->count; i++) {
		const struct dynamic_event *event = &doomed->items[i];
		const dynamic_events earlier = { doomed->items, i };

		if (name_is_taken(&earlier, NULL, 0, event->group, event->name))
			continue;

		AUTO(error)
		struct error *error =
			settings->dry_run
				? NULL
				: dynamic_event_remove(event->group, event->name, event->in_kernel);
		if (error) {
			report_error(error);
			*status = STATUS_FAILURE;
			continue;
		}

		AUTO_FREE char *line = string_format("%s event: %s:%s",
						     settings->dry_run ? "Would remove" : "Removed",
						     event->group, event->name);
		probe_text_line(said, line);
	}
}

/* Takes back the events of the sites before `failed`. */
static void additions_undo(const additions *list, const struct probe_site *failed)
{
	VECTOR_EACH(addition, list) {
		VECTOR_EACH(site, &addition->sites) {
			if (site == failed)
				return;
			if (!site_starts_event(&addition->sites, site))
				continue;

			AUTO(error)
			struct error *error =
				dynamic_event_remove(site->group, site->name, !site->path);
			if (error)
				report_error(error);
		}
	}
}

static struct error *additions_apply(const struct probe_settings *settings, const additions *list)
{
	VECTOR_EACH(addition, list) {
		VECTOR_EACH(site, &addition->sites) {
			AUTO_FREE char *line = probe_definition(site, site->group, site->name);

			if (settings->verbose)
				report_note("%s: %s",
					    site->path ? "uprobe_events" : "kprobe_events", line);

			struct error *error =
				settings->dry_run ? NULL : dynamic_event_add(line, !site->path);
			if (error) {
				additions_undo(list, site);
				return error_prefix(
					error, "cannot add %s:%s%s", site->group, site->name,
					site == list->items->sites.items ? ""
									 : ", so none is added");
			}
		}
	}
	return NULL;
}

static void additions_describe(const additions *list, bool dry_run, struct buffer *said)
{
	const struct probe_site *first = list->items->sites.items;

	VECTOR_EACH(addition, list) {
		buffer_printf(said, "%s new event%s:\n", dry_run ? "Would add" : "Added",
			      addition->sites.count > 1 ? "s" : "");
		VECTOR_EACH(site, &addition->sites)
			probe_text_site(said, site, &addition->spec);
	}
	if (dry_run)
		return;

	AUTO_FREE char *example =
		string_format("sonde record -e %s:%s -- COMMAND", first->group, first->name);
	buffer_add_string(said,
			  "\nA probe is a tracepoint until -d removes it. For example:\n\n\t");
	probe_text_line(said, example);
	buffer_add_char(said, '\n');
}

struct error *probe_change(const struct probe_settings *settings, int *status)
{
	AUTO(additions) additions list = { 0 };
	AUTO(dynamic_events) dynamic_events events = { 0 };
	AUTO(dynamic_events) dynamic_events doomed = { 0 };
	AUTO(buffer) struct buffer said = { 0 };
	struct error *error = NULL;
	sigset_t all, usual;

	/* Whatever can be foreseen fails before anything has changed. */
	TRY(additions_resolve(settings, &list));
	VECTOR_EACH(addition, &list)
		TRY(dynamic_events_check(!addition->sites.items->path));
	TRY(dynamic_events_read(&events));
	TRY(removals_choose(&settings->removals, &events, &doomed));
	TRY(names_settle(&list, &events, settings->force));
	if (!settings->quiet)
		notes_report(&list);

	/* Ctrl-C must not leave half of them. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	removals_apply(settings, &doomed, &said, status);
	if (list.count)
		error = *status ? error_new("no probe is added, since one could not be removed")
				: additions_apply(settings, &list);
	sigprocmask(SIG_SETMASK, &usual, NULL);

	if (list.count && !error)
		additions_describe(&list, settings->dry_run, &said);
	if (!settings->quiet)
		error_free(buffer_write(&said, STDERR_FILENO, "standard error"));
	return error;
}
