#include "analysis/heat.h"

#include "analysis/decay.h"

void heat_cleanup(struct heat *heat)
{
	free(heat->totals.items);
	tuples_cleanup(&heat->keys);
	free(heat->spots.items);
	free(heat->sorted.items);
}

static void total_add(struct heat *heat, size_t event, struct weight weight)
{
	while (heat->totals.count <= event)
		*VECTOR_ADD(&heat->totals) = (struct weight){ 0 };
	weight_add(&heat->totals.items[event], weight);
}

static void spot_add(struct heat *heat, struct spot spot)
{
	const uint64_t key[] = { (uintptr_t)spot.module, spot.offset, spot.event };

	heat->keys.width = COUNT_OF(key);

	uint32_t number = tuples_intern(&heat->keys, key);
	if (number == heat->spots.count)
		*VECTOR_ADD(&heat->spots) = spot;
	else
		weight_add(&heat->spots.items[number].weight, spot.weight);
	heat->sorted.count = 0;
	if (spot.module)
		spot.module->has_samples = true;
	total_add(heat, spot.event, spot.weight);
}

/* Samples that have no code to show share one spot for each event, which has no module. */
void heat_add(struct heat *heat, struct machine *machine, const struct perf_record *sample,
	      const struct place *leaf)
{
	struct spot spot = { .event = sample->event->index, { sample->sample.period, 1 } };
	const struct mapping *mapping =
		leaf && place_is_in_binary(leaf)
			? machine_mapping(machine, sample->pid, leaf->in_kernel, sample->sample.ip)
			: NULL;

	if (mapping) {
		spot.module = mapping->module;
		spot.offset = sample->sample.ip - mapping->start + mapping->offset;
	}
	spot_add(heat, spot);
}

void heat_decay(const struct heat *old, struct heat *young, unsigned *seed)
{
	for (size_t i = 0; i < old->spots.count; i++) {
		struct spot spot = old->spots.items[i];
		spot.weight = weight_decay(spot.weight, seed);
		if (spot.weight.samples)
			spot_add(young, spot);
	}
}

struct weight heat_total(const struct heat *heat, size_t event)
{
	return event < heat->totals.count ? heat->totals.items[event] : (struct weight){ 0 };
}

static int spot_compare(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;

	return COMPARE((uintptr_t)a->module, (uintptr_t)b->module) ?: COMPARE(a->offset, b->offset);
}

static void spots_sort(struct heat *heat)
{
	if (heat->sorted.count)
		return;
	VECTOR_EACH(spot, &heat->spots)
		*VECTOR_ADD(&heat->sorted) = *spot;
	VECTOR_SORT(&heat->sorted, spot_compare);
}

static size_t spots_before(const struct heat *heat, const struct module *module, uint64_t offset)
{
	struct spot key = { (struct module *)module, offset };
	size_t low = 0;

	for (size_t high = heat->sorted.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (spot_compare(&heat->sorted.items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t heat_spots(struct heat *heat, const struct module *module, uint64_t start, uint64_t size,
		  const struct spot **ret)
{
	spots_sort(heat);

	size_t first = spots_before(heat, module, start);
	size_t end = spots_before(heat, module, start + MIN(size, UINT64_MAX - start));
	*ret = first < end ? &heat->sorted.items[first] : NULL;
	return end - first;
}

static int hot_function_compare(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period)
		       ?: strcmp(a->function->module->path, b->function->module->path)
		       ?: COMPARE(a->offset, b->offset);
}

hot_functions heat_functions(struct heat *heat, struct places *places, size_t first, size_t count)
{
	AUTO(map) struct map numbers = { 0 };
	hot_functions functions = { 0 };

	spots_sort(heat);
	VECTOR_EACH(spot, &heat->sorted) {
		if (!spot->module || spot->event - first >= count)
			continue;

		struct place place = { spot->module, spot->offset,
				       spot->module->kind == MODULE_KERNEL };
		struct function *function = place_function(places, places_intern(places, &place));
		if (!function)
			continue;

		size_t index = map_number(&numbers, (uintptr_t)function) - 1;
		if (index >= functions.count)
			*VECTOR_ADD(&functions) = (struct hot_function){ function, spot->offset };
		if (spot->event == first)
			weight_add(&functions.items[index].weight, spot->weight);
	}
	VECTOR_SORT(&functions, hot_function_compare);
	return functions;
}
