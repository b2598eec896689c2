#include "events/catalog.h"

#include "abi/event_names.h"
#include "base/suggest.h"
#include "events/vendor.h"
#include "host/pmu.h"
#include "host/tracefs.h"

static void kernel_names_add(name_list *names, uint32_t type)
{
	for (const struct event_name *row = event_names; row->name; row++)
		if (row->type == type)
			*VECTOR_ADD(names) = string_format("%s", row->name);
}

static void cache_names_add(name_list *names)
{
	for (unsigned cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (unsigned i = 0; i < PERF_COUNT_HW_CACHE_OP_MAX * 2; i++) {
			char *name = cache_event_name(cache | i / 2 << 8 | i % 2 << 16);
			if (name)
				*VECTOR_ADD(names) = name;
		}
	}
}

static void pmu_names_add(name_list *names, const char *root)
{
	AUTO(pmus) struct pmus pmus = pmus_read(root);

	VECTOR_EACH(pmu, &pmus) {
		AUTO(name_list) name_list events = pmu_events(pmu);
		VECTOR_EACH(event, &events)
			*VECTOR_ADD(names) = string_format("%s/%s/", pmu->name, *event);
	}
}

static void vendor_name_add(void *names, const struct vendor_name *vendor)
{
	*VECTOR_ADD((name_list *)names) = string_format("%s", vendor->name);
}

static name_list tracepoint_names(const char *root)
{
	AUTO_FREE char *tracefs = NULL;
	AUTO(error) struct error *error = tracefs_find(root, &tracefs);

	return error ? (name_list){ 0 } : tracefs_match(tracefs, "*", "*");
}

name_list event_catalog(const char *root, enum event_kind kind)
{
	name_list names = { 0 };

	if (kind == EVENT_TRACEPOINT)
		return tracepoint_names(root);
	if (kind == EVENT_VENDOR)
		vendor_events_visit(vendor_name_add, &names);
	else if (kind == EVENT_PMU)
		pmu_names_add(&names, root);
	else if (kind == EVENT_CACHE)
		cache_names_add(&names);
	else
		kernel_names_add(&names,
				 kind == EVENT_HARDWARE ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE);
	return names;
}

struct guess {
	struct suggestion suggestion;
	char *name;
};

/* Someone who typed something like `spelling` should type `name`. */
static void guess_consider(struct guess *guess, const char *spelling, const char *name)
{
	struct suggestion before = guess->suggestion;

	suggestion_consider(&guess->suggestion, spelling);
	if (guess->suggestion.best &&
	    (!before.best || guess->suggestion.distance < before.distance)) {
		free(guess->name);
		guess->suggestion.best = guess->name = string_format("%s", name);
	}
}

/* Keeps the closer one, and frees the other. */
static void guess_merge(struct guess *best, struct guess *other)
{
	if (other->name &&
	    (!best->name || other->suggestion.distance < best->suggestion.distance)) {
		free(best->name);
		*best = *other;
	} else {
		free(other->name);
	}
}

char *event_suggest(const char *root, const char *typed)
{
	size_t length = strcspn(typed, ":");
	AUTO_FREE char *before_colon = string_format("%.*s", (int)length, typed);
	struct guess whole = { { typed } }, first = { { before_colon } };
	struct guess last = { { typed[length] ? typed + length + 1 : typed } };

	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		AUTO(name_list) name_list names = event_catalog(root, kind);
		VECTOR_EACH(name, &names) {
			const char *mark = strpbrk(*name, ":/");
			guess_consider(&whole, *name, *name);
			if (!mark) {
				guess_consider(&first, *name, *name);
				continue;
			}
			/* People leave out the PMU or the system, or take the wrong one. */
			AUTO_FREE char *part =
				string_format("%.*s", (int)strcspn(mark + 1, "/"), mark + 1);
			guess_consider(&last, part, *name);
		}
	}
	for (const struct event_name *row = event_names; row->name; row++)
		if (row->alias)
			guess_consider(&whole, row->alias, row->alias);

	guess_merge(&whole, &first);
	guess_merge(&whole, &last);
	return whole.name;
}
