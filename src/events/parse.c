#include "events/parse.h"

#include <string.h>

#include "events/intel_pt.h"
#include "events/lookup.h"
#include "events/modifiers.h"
#include "events/terms.h"

enum {
	MOST_EVENTS = 16384
};

static struct error *terms_apply(const struct syntax *syntax, const struct meaning *meaning,
				 struct perf_event *event)
{
	const struct written_event *written = meaning->written;
	const struct pmu *pmu = meaning->takes_formats ? meaning->pmu : NULL;
	struct pmu_event other = { 0 };

	if (meaning->named.terms) {
		struct error *error =
			terms_apply_named(&meaning->named, &written->terms, pmu, event);
		if (error)
			return error_prefix(error, "cannot use '%s'", written->whole.text);
	}
	VECTOR_EACH(term, &written->terms) {
		if (term == meaning->term)
			continue;
		struct error *error = term_apply(syntax, term, pmu, event);
		if (error && pmu && !term->value.text &&
		    pmu_event_find(pmu, term->name.text, &other)) {
			pmu_event_cleanup(&other);
			error_free(error);
			error = syntax_blame(
				syntax, term->name.place,
				error_new("each event needs its own %s/.../", pmu->name));
		}
		TRY(error);
	}
	return NULL;
}

static enum event_aux aux_of(const struct pmu *pmu)
{
	static const char *const others[] = { "intel_bts", "cs_etm", "arm_spe", "hisi_ptt" };

	for (size_t i = 0; pmu && i < COUNT_OF(others); i++)
		if (!strncmp(pmu->name, others[i], strlen(others[i])))
			return AUX_OTHER;
	return pmu && !strcmp(pmu->name, intel_pt_stand_in.name) ? AUX_INTEL_PT : AUX_NONE;
}

/* `leader` is the index of the group's first event. `pmu`, or NULL, says where it counts. */
static struct error *event_add(const struct syntax *syntax, const struct written_group *group,
			       const struct meaning *meaning, const struct pmu *pmu, size_t leader,
			       struct perf_events *events)
{
	struct perf_event *event = perf_events_add(events, &meaning->attr);
	struct modifiers modifiers = { 0 };

	event->attr.size = sizeof event->attr;
	event->leader = leader;
	event->name = string_format("%s", meaning->name ?: meaning->written->whole.text);
	event->terms.fixes_levels = event->attr.exclude_hv;
	if (event->attr.type == PERF_TYPE_TRACEPOINT && !meaning->pmu)
		event->terms.tracepoint = string_format("%s", event->name);
	if (pmu) {
		event->terms.is_uncore = pmu->is_uncore;
		VECTOR_EACH(cpu, &pmu->cpus)
			*VECTOR_ADD(&event->terms.cpus) = *cpu;
	}
	if (event->index == leader + 1)
		events->items[leader]->group = string_format("%s", group->name.text);

	event->terms.aux = aux_of(meaning->pmu);
	if (event->terms.aux == AUX_INTEL_PT)
		event->attr.config = intel_pt_default_config(meaning->pmu);
	TRY(terms_apply(syntax, meaning, event));
	if (event->terms.aux == AUX_INTEL_PT)
		TRY(intel_pt_check(meaning->pmu, event->attr.config));
	TRY(modifiers_add(&modifiers, syntax, meaning->modifiers));
	TRY(modifiers_add(&modifiers, syntax, meaning->written->modifiers));
	TRY(modifiers_add(&modifiers, syntax, group->modifiers));
	modifiers_apply(&modifiers, event, events->items[leader]);
	return NULL;
}

/* The PMU whose counters it takes, or NULL if it can join any group. */
static const struct pmu *counters_of(const struct meaning *meaning)
{
	const struct pmu *pmu = meaning->pmu;

	return pmu && (pmu->is_core || pmu->is_uncore) ? pmu : NULL;
}

/*
 * The kernel keeps a group on one PMU, so {cycles,cs} on a hybrid CPU is a group for each kind of
 * core. As those never share a CPU, each can have its own cs and nothing is counted twice.
 */
static struct error *groups_add(struct lookup *lookup, const struct written_group *group,
				const meaning_list *meanings, struct perf_events *events)
{
	const struct pmu *previous = NULL;

	VECTOR_EACH(pmu, &lookup->pmus) {
		const struct meaning *named = NULL;
		bool spreads = false;
		size_t leader = events->count;

		VECTOR_EACH(meaning, meanings) {
			named = counters_of(meaning) == pmu ? meaning : named;
			spreads |= meaning->is_one_of_several && meaning->pmu;
		}
		if (!named)
			continue;
		if (previous && (!spreads || previous->is_core != pmu->is_core))
			return syntax_blame(
				&lookup->syntax, named->written->head.place,
				error_new("a group cannot have events of both %s and %s",
					  previous->name, pmu->name));
		VECTOR_EACH(meaning, meanings)
			if (counters_of(meaning) ? meaning->pmu == pmu : pmu->is_core || !previous)
				TRY(event_add(&lookup->syntax, group, meaning, pmu, leader,
					      events));
		previous = pmu;
	}
	if (previous)
		return NULL;

	size_t leader = events->count;
	VECTOR_EACH(meaning, meanings)
		TRY(event_add(&lookup->syntax, group, meaning, meaning->pmu, leader, events));
	return NULL;
}

static struct error *item_add(struct lookup *lookup, const struct written_group *group,
			      struct perf_events *events)
{
	AUTO(meaning_list) meaning_list meanings = { 0 };

	VECTOR_EACH(written, &group->events) {
		TRY(lookup_event(lookup, written, &meanings));
		if (events->count + meanings.count > MOST_EVENTS)
			return syntax_blame(
				&lookup->syntax, written->head.place,
				error_new("that makes more than %d events", MOST_EVENTS));
	}
	if (group->name.text)
		return groups_add(lookup, group, &meanings, events);
	VECTOR_EACH(meaning, &meanings)
		TRY(event_add(&lookup->syntax, group, meaning, meaning->pmu, events->count,
			      events));
	return NULL;
}

static void lookup_cleanup(struct lookup *lookup)
{
	syntax_cleanup(&lookup->syntax);
	pmus_cleanup(&lookup->pmus);
}

static struct error *list_add(const char *root, const char *text, bool takes_tools,
			      struct perf_events *events)
{
	AUTO(lookup) struct lookup lookup = { root, { text }, pmus_read(root), takes_tools };

	TRY(syntax_read_list(&lookup.syntax));
	VECTOR_EACH(group, &lookup.syntax.groups)
		TRY(item_add(&lookup, group, events));
	return NULL;
}

struct error *events_parse(const char *root, const char *text, struct perf_events *events)
{
	return list_add(root, text, false, events);
}

struct error *events_parse_counted(const char *root, const char *text, struct perf_events *events)
{
	return list_add(root, text, true, events);
}
