#include "events/listing.h"

#include <inttypes.h>

#include "abi/event_names.h"
#include "events/catalog.h"
#include "events/descriptions.h"
#include "events/fields.h"
#include "events/vendor.h"
#include "host/perf_support.h"
#include "host/pmu.h"
#include "host/tracefs.h"

struct lister {
	listing *events;
	const struct listing_query *query;
	enum listed_kind kind;
	struct pmus pmus;
};

void listed_event_cleanup(struct listed_event *event)
{
	free(event->name);
	free(event->alias);
	free(event->pmu);
	free(event->description);
	free(event->long_description);
	free(event->encoding);
	free(event->scale_unit);
}

void listing_cleanup(listing *events)
{
	VECTOR_EACH(event, events)
		listed_event_cleanup(event);
	free(events->items);
}

static char *text_copy(const char *text)
{
	return text ? string_format("%s", text) : NULL;
}

/* Returns NULL if it is not wanted. */
static struct listed_event *event_add(struct lister *lister, const char *name, const char *alias)
{
	const struct listing_query *query = lister->query;

	if (query->wants && !query->wants(query->context, lister->kind, name) &&
	    !(alias && query->wants(query->context, lister->kind, alias)))
		return NULL;

	struct listed_event *event = VECTOR_ADD(lister->events);
	*event = (struct listed_event){ lister->kind, text_copy(name), text_copy(alias) };
	return event;
}

static char *encoding_of(uint32_t type, uint64_t config)
{
	return string_format("type=%u,config=0x%" PRIx64, type, config);
}

static struct error *generic_add(struct lister *lister)
{
	uint32_t type = lister->kind == LISTED_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;

	for (const struct event_name *row = event_names; row->name; row++) {
		if (row->type != type)
			continue;
		/* perf lists cpu-cycles before cycles, though elsewhere it prints the shorter. */
		bool swaps = type == PERF_TYPE_HARDWARE && row->alias &&
			     strlen(row->alias) > strlen(row->name);
		struct listed_event *event = event_add(lister, swaps ? row->alias : row->name,
						       swaps ? row->name : row->alias);
		if (!event)
			continue;
		event->description = text_copy(event_description(row->name));
		event->encoding = encoding_of(type, row->config);
	}
	return NULL;
}

static struct error *tools_add(struct lister *lister)
{
	for (size_t i = 0; i < TOOL_COUNT; i++) {
		struct listed_event *event = event_add(lister, tool_event_names[i], NULL);
		if (event)
			event->description = text_copy(event_description(tool_event_names[i]));
	}
	return NULL;
}

static struct error *caches_add(struct lister *lister)
{
	AUTO(name_list) name_list names = event_catalog(lister->query->root, EVENT_CACHE);
	uint64_t config;

	VECTOR_EACH(name, &names) {
		struct listed_event *event = event_add(lister, *name, NULL);
		if (!event || !cache_event_find(*name, &config))
			continue;
		event->description = cache_event_description(*name);
		event->encoding = encoding_of(PERF_TYPE_HW_CACHE, config);
	}
	return NULL;
}

/* A term that /sys leaves open, as in "node=?", has to be given with the name. */
static char *name_with_blanks(const struct pmu *pmu, const char *name, const char *terms)
{
	AUTO(buffer) struct buffer blanks = { 0 };
	AUTO_FREE char *copy = text_copy(terms);

	for (char *rest = copy, *term; (term = strsep(&rest, ","));)
		if (strchr(term, '?'))
			buffer_printf(&blanks, ",%s", term);
	buffer_add_char(&blanks, '\0');
	return string_format("%s/%s%s/", pmu->name, name, blanks.data);
}

static void sysfs_event_add(struct lister *lister, const struct pmu *pmu, const char *name)
{
	AUTO(pmu_event) struct pmu_event named = { 0 };

	if (!pmu_event_read(pmu, name, &named))
		return;

	AUTO_FREE char *whole = name_with_blanks(pmu, name, named.terms);
	struct listed_event *event = event_add(lister, whole, NULL);
	if (!event)
		return;
	event->is_form = strchr(whole, '?');
	event->pmu = text_copy(pmu->name);
	event->description = text_copy(event_description(whole));
	event->encoding = string_format("%s/%s/", pmu->name, named.terms);
	if (named.scale || named.unit)
		event->scale_unit = string_format("%.10g%s", named.scale ?: 1, named.unit ?: "");
}

static struct error *sysfs_add(struct lister *lister)
{
	VECTOR_EACH(pmu, &lister->pmus) {
		AUTO(name_list) name_list names = pmu_events(pmu);
		VECTOR_EACH(name, &names)
			sysfs_event_add(lister, pmu, *name);
	}
	return NULL;
}

static void vendor_event_add(void *lister, const struct vendor_name *vendor)
{
	struct listed_event *event = event_add(lister, vendor->name, NULL);

	if (!event)
		return;
	event->pmu = text_copy(vendor->pmu);
	event->description = text_copy(vendor->mask_description ?: vendor->event_description);
	if (vendor->mask_description && vendor->event_description)
		event->long_description = string_format("%s: %s", vendor->event_description,
							vendor->mask_description);
}

static int name_compare(const void *left, const void *right)
{
	const struct listed_event *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static void events_sort(listing *events, size_t start)
{
	if (events->count > start)
		qsort(events->items + start, events->count - start, sizeof *events->items,
		      name_compare);
}

/* Some cannot stand alone: they need a second mask, or a PMU that the kernel lacks. */
static bool vendor_event_encode(struct listed_event *event)
{
	struct vendor_event found;
	AUTO(error) struct error *error = vendor_event_find(event->name, &found);

	if (error)
		return false;

	AUTO_FREE char *encoding = encoding_of(found.type, found.config);
	event->encoding = found.config1
				  ? string_format("%s,config1=0x%" PRIx64, encoding, found.config1)
				  : TAKE(encoding);
	return true;
}

static struct error *vendors_add(struct lister *lister)
{
	listing *events = lister->events;
	size_t start = events->count, kept = start;

	TRY(vendor_check());
	if (!vendor_events_visit(vendor_event_add, lister))
		return error_hint(error_new("libpfm4 does not know this CPU"),
				  "use a newer libpfm4, or raw events");
	events_sort(events, start);
	for (size_t i = start; i < events->count; i++) {
		struct listed_event *event = &events->items[i];
		if ((kept == start || name_compare(event, &events->items[kept - 1])) &&
		    vendor_event_encode(event))
			events->items[kept++] = *event;
		else
			listed_event_cleanup(event);
	}
	events->count = kept;
	return NULL;
}

static void form_add(struct lister *lister, const char *name, const char *description)
{
	struct listed_event *event = event_add(lister, name, NULL);

	if (!event)
		return;
	event->is_form = true;
	event->description = text_copy(description);
}

static struct error *raw_forms_add(struct lister *lister)
{
	if (lister->pmus.cores)
		form_add(lister, "rNNN",
			 "An event by its number in hexadecimal, from the CPU's manual");
	VECTOR_EACH(pmu, &lister->pmus) {
		AUTO(name_list) name_list terms = pmu_formats(pmu);
		AUTO(buffer) struct buffer text = { 0 };
		AUTO_FREE char *name = string_format("%s/t1=v1[,t2=v2,t3 ...]/modifier", pmu->name);
		/* A probe's PMU also needs a pointer to a name, which no term can give. */
		if (!terms.count || !strcmp(pmu->name + 1, "probe"))
			continue;
		VECTOR_EACH(term, &terms)
			buffer_printf(&text, "%s%s", text.size ? ", " : "Its terms: ", *term);
		buffer_add_char(&text, '\0');
		form_add(lister, name, text.data);
	}
	return NULL;
}

static struct error *breakpoint_form_add(struct lister *lister)
{
	form_add(lister, "mem:<addr>[/len][:access]", "Accesses to an address: r, w, rw or x");
	return NULL;
}

static struct error *tracepoint_describe(const char *tracefs, struct listed_event *event)
{
	AUTO(buffer) struct buffer format = { 0 }, text = { 0 };
	uint64_t id;

	TRY(tracefs_id(tracefs, event->name, &id));
	event->encoding = encoding_of(PERF_TYPE_TRACEPOINT, id);
	TRY(tracefs_format(tracefs, event->name, &format));
	buffer_add_char(&format, '\0');

	AUTO(field_list) field_list fields = fields_read(format.data);
	VECTOR_EACH(field, &fields)
		if (strncmp(field->name, "common_", 7) != 0)
			buffer_printf(&text, "%s%s",
				      text.size ? ", " : "Its fields: ", field->name);
	if (text.size)
		event->long_description = string_format("%.*s", (int)text.size, text.data);
	return NULL;
}

static struct error *tracepoints_add(struct lister *lister)
{
	AUTO_FREE char *tracefs = NULL;

	TRY(tracefs_find(lister->query->root, &tracefs));

	AUTO(name_list) name_list names = tracefs_match(tracefs, "*", "*");
	uint64_t id;
	/* The folders may be open to all, and their files not. */
	if (names.count)
		TRY(tracefs_id(tracefs, names.items[0], &id));
	VECTOR_EACH(name, &names) {
		struct listed_event *event = event_add(lister, *name, NULL);
		if (event && lister->query->reads_tracepoints)
			error_free(tracepoint_describe(tracefs, event)); /* it may just have gone */
	}
	return NULL;
}

struct error *listing_add(listing *events, const struct listing_query *query, enum listed_kind kind)
{
	static const struct {
		struct error *(*add)(struct lister *lister);
		bool needs_core, needs_sorting;
	} kinds[LISTED_KINDS] = {
		[LISTED_HARDWARE] = { generic_add, .needs_core = true, .needs_sorting = true },
		[LISTED_SOFTWARE] = { generic_add, .needs_sorting = true },
		[LISTED_TOOL] = { tools_add },
		[LISTED_CACHE] = { caches_add, .needs_core = true, .needs_sorting = true },
		[LISTED_PMU] = { sysfs_add },
		[LISTED_VENDOR] = { vendors_add, .needs_core = true },
		[LISTED_RAW] = { raw_forms_add },
		[LISTED_BREAKPOINT] = { breakpoint_form_add },
		[LISTED_TRACEPOINT] = { tracepoints_add, .needs_sorting = true },
	};
	struct lister lister = { events, query, kind, pmus_read(query->root) };
	size_t start = events->count;
	struct error *error = kinds[kind].needs_core && !lister.pmus.cores
				      ? perf_support_explain_counters(query->root)
				      : kinds[kind].add(&lister);

	if (kinds[kind].needs_sorting)
		events_sort(events, start);
	pmus_cleanup(&lister.pmus);
	return error;
}
