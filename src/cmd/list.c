#include <errno.h>
#include <fnmatch.h>
#include <strings.h>

#include "capture/counter.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/commands.h"
#include "events/catalog.h"
#include "events/parse.h"
#include "view/listing.h"
#include "view/output.h"

struct list_settings {
	struct listing_style style;
	bool json, raw;
};

#define AT(member) offsetof(struct list_settings, member)

/* clang-format off */
static const struct option list_options[] = {
	{ 'd', "desc", NULL, "Say what each event counts.", AT(style.descriptions),
	  .on_by_default = true },
	{ 'v', "long-desc", NULL, "Say more, such as the fields of each tracepoint.",
	  AT(style.long_descriptions) },
	{ 0, "details", NULL, "Show what the kernel is given for each.", AT(style.details) },
	{ 'j', "json", NULL, "Print all that is known of each, as a JSON array.", AT(json) },
	{ 0, "raw-dump", NULL, "Print only the names, on one line.", AT(raw) },
	{ 0, "cputype", "TYPE" },
	{ 0, "debug" },
	{ 0, "deprecated" },
	{ 'o', "output", "FILE" },
	{ 0, "unit", "PMU" },
};
/* clang-format on */

static const struct manual_section list_manual[] = {
	{ "DESCRIPTION", "Lists the events that -e takes on this machine. If a kind is missing for "
			 "want of a PMU or of privilege, standard error says so."
			 "\n\nA category is hw, sw, cache, pmu or tracepoint. Any other word is a "
			 "glob, in any case. One with a colon must match a whole tracepoint, and "
			 "one without may match any part of a name." },
	{ "EXIT STATUS", "0, even if nothing is listed; 129 for a mistake in the options; 1 if the "
			 "list cannot be written." },
	{ 0 },
};

#define KIND(name) (1U << LISTED_##name)

static const struct category {
	const char *name, *alias;
	unsigned kinds; /* none for one of perf's that is not built */
} categories[] = {
	{ "hw", "hardware", KIND(HARDWARE) },
	{ "sw", "software", KIND(SOFTWARE) | KIND(TOOL) },
	{ "cache", "hwcache", KIND(CACHE) },
	{ "pmu", "pmus", KIND(PMU) | KIND(VENDOR) },
	{ "tracepoint", "tracepoints", KIND(TRACEPOINT) },
	{ "metric", "metrics" },
	{ "metricgroup", "metricgroups" },
	{ "sdt", "sdt" },
};

/* Those kinds that can be missing. */
static const char *const kind_names[LISTED_KINDS] = {
	[LISTED_HARDWARE] = "hardware",
	[LISTED_CACHE] = "cache",
	[LISTED_VENDOR] = "vendor",
	[LISTED_TRACEPOINT] = "tracepoint",
};

struct wish {
	unsigned whole_kinds, searched_kinds;
	name_list globs;
	const char *last_glob; /* as it was typed */
};

static void wish_cleanup(struct wish *wish)
{
	name_list_cleanup(&wish->globs);
}

static struct error *wish_add(struct wish *wish, const char *word)
{
	for (const struct category *row = categories; row < categories + COUNT_OF(categories);
	     row++) {
		if (strcasecmp(word, row->name) != 0 && strcasecmp(word, row->alias) != 0)
			continue;
		wish->whole_kinds |= row->kinds;
		return row->kinds
			       ? NULL
			       : error_status(error_new("perf's '%s' category is not in sonde yet",
							row->name),
					      STATUS_USAGE);
	}

	const char *colon = strchr(word, ':');
	wish->searched_kinds |= colon ? KIND(TRACEPOINT) | KIND(BREAKPOINT) : ~0U;
	wish->last_glob = word;
	*VECTOR_ADD(&wish->globs) = string_format("%s%s%s", colon && colon != word ? "" : "*", word,
						  colon && colon[1] ? "" : "*");
	return NULL;
}

static bool wish_covers(const void *context, enum listed_kind kind, const char *name)
{
	const struct wish *wish = context;

	VECTOR_EACH(glob, &wish->globs)
		if (!fnmatch(*glob, name, FNM_CASEFOLD))
			return true;
	return wish->whole_kinds >> kind & 1;
}

/* A PMU has only some of the generic events, and only the kernel can tell which. */
static struct error *generic_event_try(const char *name)
{
	AUTO(perf_events) struct perf_events events = { 0 };
	struct error *error = NULL;

	TRY(events_parse("", name, &events));
	VECTOR_EACH(event, &events) {
		struct counter counter = { *event, UINT32_MAX };
		(*event)->attr.disabled = true;
		error_free(error);
		error = counter_open(&counter, -1, -1, &(struct concessions){ 0 });
		if (!error) {
			close(counter.fd);
			break;
		}
	}
	return error;
}

/* Drops those from `start` on that the PMU lacks. Returns why, if that was all of them. */
static struct error *generic_events_sift(listing *events, size_t start)
{
	AUTO(error) struct error *last = NULL;
	size_t kept = start;

	for (size_t i = start; i < events->count; i++) {
		error_free(last);
		last = generic_event_try(events->items[i].name);
		if (last)
			listed_event_cleanup(&events->items[i]);
		else
			events->items[kept++] = events->items[i];
	}
	events->count = kept;
	if (kept > start || !last)
		return NULL;
	return last->cause == ENOENT ? error_new("this CPU's PMU has none of them") : TAKE(last);
}

/* Why each kind is missing, or NULL. */
struct absences {
	struct error *of[LISTED_KINDS];
};

static void absences_cleanup(struct absences *absences)
{
	for (enum listed_kind kind = 0; kind < LISTED_KINDS; kind++)
		error_free(absences->of[kind]);
}

/* Kinds that are missing for one reason share a note. */
static void absences_report(struct absences *absences, unsigned kinds)
{
	for (enum listed_kind first = 0; first < LISTED_KINDS; first++) {
		struct error *error = absences->of[first];
		AUTO(buffer) struct buffer names = { 0 };

		if (!error || !(kinds >> first & 1))
			continue;
		for (enum listed_kind kind = first; kind < LISTED_KINDS; kind++) {
			if (!(kinds >> kind & 1) || !absences->of[kind] ||
			    strcmp(absences->of[kind]->message, error->message) != 0)
				continue;
			buffer_printf(&names, "%s%s", !names.size ? "" : ", ", kind_names[kind]);
			kinds &= ~(1U << kind);
		}
		report_error(error_prefix(error, "missing from the list: %.*s events",
					  (int)names.size, names.data));
	}
}

static struct error *events_print(const struct list_settings *settings, const listing *events)
{
	AUTO(output) struct output output = { .fd = STDOUT_FILENO, .name = "standard output" };

	if (settings->json) {
		listing_json(&output.buffer, events);
	} else if (settings->raw) {
		listing_names(&output.buffer, events);
	} else if (events->count) {
		output_open_paged(&output);
		if (output.pager)
			buffer_add_string(&output.buffer,
					  "\nList of pre-defined events (to be used in -e):\n\n");
		listing_text(&output.buffer, events, settings->style);
	}
	return output_close(&output);
}

static void no_match_report(const char *glob)
{
	AUTO_FREE char *meant = event_suggest("", glob);
	AUTO(error) struct error *error = error_new("no event matches '%s'", glob);

	report_error(meant && strcmp(meant, glob) != 0
			     ? error_hint(error, "did you mean %s?", meant)
			     : error);
}

static struct error *events_list(const struct list_settings *settings, const struct wish *wish)
{
	const struct listing_query query = { "", wish_covers, wish,
					     .reads_tracepoints =
						     settings->json || settings->style.details ||
						     settings->style.long_descriptions };
	AUTO(absences) struct absences absences = { 0 };
	AUTO(listing) listing events = { 0 };

	for (enum listed_kind kind = 0; kind < LISTED_KINDS; kind++) {
		size_t start = events.count;
		if (!((wish->whole_kinds | wish->searched_kinds) >> kind & 1))
			continue;
		absences.of[kind] = listing_add(&events, &query, kind);
		if (!absences.of[kind] && (kind == LISTED_HARDWARE || kind == LISTED_CACHE))
			absences.of[kind] = generic_events_sift(&events, start);
	}

	/* Someone who quits the pager early should still hear what was missing. */
	struct error *error = events_print(settings, &events);
	if (!events.count && wish->last_glob)
		no_match_report(wish->last_glob);
	if (!error || (error->cause == EPIPE && isatty(STDOUT_FILENO)))
		absences_report(&absences, events.count ? wish->whole_kinds : ~0U);
	return error;
}

static struct error *list_run(const struct command *self, char **argv, int *status)
{
	struct list_settings settings = { .style.descriptions = true };
	AUTO(wish) struct wish wish = { 0 };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	if (settings.raw &&
	    (settings.json || settings.style.details || settings.style.long_descriptions))
		return error_status(error_new("--raw-dump prints only names, so it cannot go with "
					      "--json, --details or --long-desc"),
				    STATUS_USAGE);
	wish.whole_kinds = *parsed.operands ? 0 : ~0U;
	for (char **word = parsed.operands; *word; word++)
		TRY(wish_add(&wish, *word));
	return events_list(&settings, &wish);
}

const struct command list_command = {
	.name = "list",
	.summary = "list the events that this machine has",
	.usage = "[OPTION...] [CATEGORY|GLOB...]",
	.mixes_operands = true,
	OPTIONS(list_options),
	.manual = list_manual,
	.run = list_run,
};
