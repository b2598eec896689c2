#include "analysis/profile.h"

struct profile *profile_new(const struct profile_settings *settings, struct machine *machine,
			    struct places *places, struct tracepoints *tracepoints)
{
	const struct layout *layout = settings->layout;
	struct profile *profile = NEW(struct profile);
	enum grain grain = settings->parent ? GRAIN_FUNCTION : GRAIN_MODULE;

	if (settings->graph.mode)
		grain = MAX(grain, settings->graph.grain);
	for (size_t i = 0; i < layout->count; i++)
		grain = MAX(grain, layout->columns[i].kind->grain);
	*profile = (struct profile){ *settings,
				     machine,
				     tracepoints,
				     { places, grain, settings->inlines },
				     { CONTEXT_CELLS + layout->key_count },
				     .address_identities.width = 4,
				     .sources.width = 2 };
	sites_coarsen_places(&profile->sites);
	return profile;
}

void profile_free(struct profile *profile)
{
	heat_cleanup(&profile->heat);
	sites_cleanup(&profile->sites);
	tuples_cleanup(&profile->contexts);
	path_queue_cleanup(&profile->paths);
	sorted_paths_cleanup(&profile->sorted);
	strings_cleanup(&profile->texts);
	map_cleanup(&profile->thread_names);
	map_cleanup(&profile->lines);
	map_cleanup(&profile->variable_names);
	tuples_cleanup(&profile->address_identities);
	tuples_cleanup(&profile->sources);
	buffer_cleanup(&profile->scratch);
	free(profile->notes.items);
	free(profile->addresses.items);
	free(profile->source_words.items);
	free(profile->totals.items);
	free(profile->steps.items);
	free(profile->is_parent.items);
	free(profile);
}

bool profile_uses_stacks(const struct profile *profile)
{
	return profile->settings.children || profile->settings.graph.mode ||
	       profile->settings.parent;
}

static const char *site_as_parent(struct profile *profile, uint32_t site)
{
	const char *name = site_name(&profile->sites, &profile->sites.all.items[site]);

	while (profile->is_parent.count <= site)
		*VECTOR_ADD(&profile->is_parent) = 0;

	int8_t *verdict = &profile->is_parent.items[site];
	if (!*verdict)
		*verdict = name && !regexec(profile->settings.parent, name, 0, NULL, 0) ? 1 : -1;
	return *verdict > 0 ? name : NULL;
}

/* The first frame that matches, from the end at which call graphs start. */
static const char *parent_find(struct profile *profile)
{
	size_t count = profile->steps.count;
	const char *name = NULL;

	for (size_t i = 1; i < count && !name; i++)
		name = site_as_parent(
			profile,
			profile->steps.items[profile->settings.graph.from_callers ? i : count - i]);
	return name;
}

static uint32_t context_of(struct profile *profile, const struct observation *sample, size_t notes)
{
	const struct layout *layout = profile->settings.layout;
	uint64_t context[CONTEXT_CELLS + MOST_COLUMNS];

	context[CONTEXT_EVENT] = sample->record->event->index;
	context[CONTEXT_MODE] = perf_record_mode(sample->record);
	context[CONTEXT_THREAD] = profile->settings.keeps_threads ? sample->record->tid : 0;
	context[CONTEXT_NOTES] = notes;
	for (size_t i = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[i];
		if (column->kind->of_sample)
			context[CONTEXT_CELLS + column->slot] =
				column->kind->of_sample(profile, column, sample).number;
		else if (column->kind->of_site)
			context[CONTEXT_CELLS + column->slot] = 0;
	}
	return tuples_intern(&profile->contexts, context);
}

/* As sites_of_stack(), with a note for each step. */
static void steps_note(struct profile *profile, struct stack stack)
{
	size_t first = profile->notes.count;

	sites_of_stack(&profile->sites, (struct stack){ .cut = stack.cut }, &profile->steps);
	while (profile->notes.count < first + profile->steps.count)
		*VECTOR_ADD(&profile->notes) = (struct branch_note){ 0 };
	for (size_t i = stack.count; i--;) {
		sites_of_stack(&profile->sites, (struct stack){ &stack.frames[i], 1 },
			       &profile->steps);
		while (profile->notes.count < first + profile->steps.count)
			*VECTOR_ADD(&profile->notes) = branch_note_of(&stack.frames[i]);
	}
}

/* Returns whether it is selected. */
static bool sample_keep(struct profile *profile, const struct observation *sample,
			struct weight weight)
{
	const struct profile_settings *settings = &profile->settings;
	id_list *steps = &profile->steps;
	size_t notes = profile->notes.count;

	if (settings->is_live)
		profile_name_thread(profile, sample->record->tid, sample->comm);
	steps->count = 0;
	*VECTOR_ADD(steps) = 0;
	if (settings->keeps_notes)
		steps_note(profile, sample->stack);
	else
		sites_of_stack(&profile->sites, sample->stack, steps);
	profile->parent = settings->parent ? parent_find(profile) : NULL;
	if (settings->needs_parent && !profile->parent)
		return false;

	if (!settings->children && !settings->graph.mode)
		steps->count = 1;
	steps->items[0] = context_of(profile, sample, notes);
	*VECTOR_ADD(steps) = sites_of_leaf(&profile->sites, sample->leaf) | STEP_LEAF;
	path_queue_add(&profile->paths, steps->items, steps->count, weight);
	if (profile->sorted.items)
		free(TAKE(profile->sorted.items));
	return true;
}

const char *profile_text(struct profile *profile, const char *text)
{
	return text ? strings_intern(&profile->texts, text, strlen(text)) : NULL;
}

const char *profile_variable_name(struct profile *profile, const struct symbol *symbol)
{
	const char *name = map_get(&profile->variable_names, (uintptr_t)symbol);

	if (!name) {
		AUTO_FREE char *demangled = symbol_demangle(symbol->name);
		name = profile_text(profile, demangled ?: symbol->name);
		map_put(&profile->variable_names, (uintptr_t)symbol, (char *)name);
	}
	return name;
}

const char *profile_thread_name(const struct profile *profile, uint32_t tid)
{
	return map_get(&profile->thread_names, tid) ?: machine_comm(profile->machine, tid);
}

const char *profile_name_thread(struct profile *profile, uint32_t tid, const char *name)
{
	name = profile_text(profile, name);
	map_put(&profile->thread_names, tid, (char *)name);
	return name;
}

struct event_total *profile_count(struct profile *profile, size_t event, struct weight weight)
{
	while (profile->totals.count <= event)
		*VECTOR_ADD(&profile->totals) = (struct event_total){ 0 };

	struct event_total *total = &profile->totals.items[event];
	total->was_sampled = true;
	weight_add(&total->weight, weight);
	return total;
}

static uint64_t period_of(enum subject subject, const struct perf_record *record)
{
	if (subject == SUBJECT_ACCESSES)
		return sample_latencies(record).access ?: 1;
	return subject == SUBJECT_BRANCHES ? 1 : record->sample.period;
}

void profile_add(struct profile *profile, const struct observation *sample)
{
	struct weight weight = { period_of(profile->settings.layout->subject, sample->record), 1 };
	size_t event = sample->record->event->index;
	bool selected = sample->selected && sample_keep(profile, sample, weight);

	if (profile->settings.keeps_heat && (selected || !profile->settings.relative))
		heat_add(&profile->heat, profile->machine, sample->record,
			 selected ? sample->leaf : NULL);
	if (!selected && profile->settings.relative)
		weight = (struct weight){ 0 };
	profile_count(profile, event, weight)->cut += selected && sample->stack.cut;
}

struct event_total profile_total(const struct profile *profile, const struct perf_event *event)
{
	return event->index < profile->totals.count ? profile->totals.items[event->index]
						    : (struct event_total){ 0 };
}

const struct sorted_paths *profile_paths(struct profile *profile)
{
	if (!profile->sorted.items)
		profile->sorted = paths_sort(path_queue_settle(&profile->paths));
	return &profile->sorted;
}
