#include "analysis/site.h"

enum {
	IDENTITY_WORDS = 5
};

void sites_cleanup(struct sites *sites)
{
	id_list_cleanup(&sites->lists);
	map_cleanup(&sites->frames);
	map_cleanup(&sites->leaves);
	tuples_cleanup(&sites->identities);
	free(sites->all.items);
}

static uint32_t site_intern(struct sites *sites, struct site site, enum grain grain, bool is_label)
{
	const struct place *place = site.place;
	bool by_address = grain == GRAIN_ADDRESS || (grain > GRAIN_MODULE && !site.function);
	uint64_t identity[IDENTITY_WORDS] = { 0 };

	if (grain < GRAIN_LINE) {
		site.file = NULL;
		site.line = 0;
	}
	if (place) {
		const void *holder = site.function ?: (void *)place->module;
		identity[0] = is_label && site.inlined && !by_address ? 0 : (uintptr_t)holder;
		identity[1] = by_address ? place->offset : 0;
		identity[2] = (uintptr_t)site.inlined;
		identity[3] = (uintptr_t)site.file;
		identity[4] = (uint64_t)site.line << 2 | place->in_kernel << 1 | 1;
	}
	sites->identities.width = IDENTITY_WORDS;

	uint32_t number = tuples_intern(&sites->identities, identity);
	if (number == sites->all.count)
		*VECTOR_ADD(&sites->all) = site;
	return number;
}

/* A leaf is one site, and so is any frame unless inlined functions count. */
static size_t place_sites(struct sites *sites, const struct place *place, bool inlines)
{
	struct function *function =
		sites->grain > GRAIN_MODULE ? place_function(sites->places, place) : NULL;
	const struct inlined *source = NULL;
	size_t known = (inlines && function) || sites->grain >= GRAIN_LINE
			       ? place_source(sites->places, place, &source)
			       : 0;
	size_t count = inlines && function ? MAX(known, 1) : 1;

	*VECTOR_ADD(&sites->lists) = count;
	for (size_t level = count; level--;) {
		struct site site = { place, function };
		if (known) {
			site.inlined = level + 1 < count ? source[level].name ?: "[unknown]" : NULL;
			site.file = source[level].file;
			site.line = source[level].line;
		}
		*VECTOR_ADD(&sites->lists) = site_intern(sites, site, sites->grain, false);
	}
	return sites->lists.count - count;
}

/* The place's first site, which comes after their count. Valid until the next call. */
static const uint32_t *place_look_up(struct sites *sites, const struct place *place, bool inlines)
{
	struct map *map = inlines ? &sites->frames : &sites->leaves;
	uintptr_t first = (uintptr_t)map_get(map, (uintptr_t)place);

	if (!first) {
		first = place_sites(sites, place, inlines);
		map_put(map, (uintptr_t)place,
			(void *)first); /* NOLINT(performance-no-int-to-ptr) */
	}
	return &sites->lists.items[first];
}

uint32_t sites_of_leaf(struct sites *sites, const struct place *place)
{
	return *place_look_up(sites, place, false);
}

void sites_of_stack(struct sites *sites, struct stack stack, id_list *list)
{
	if (stack.cut)
		*VECTOR_ADD(list) = site_intern(sites, (struct site){ 0 }, GRAIN_MODULE, false);
	for (size_t i = stack.count; i--;) {
		const uint32_t *found = place_look_up(sites, stack.frames[i].place, sites->inlines);
		for (size_t level = 0; level < found[-1]; level++)
			*VECTOR_ADD(list) = found[level];
	}
}

uint32_t site_symbol(struct sites *sites, uint32_t site)
{
	struct site whole = sites->all.items[site];

	if (!whole.inlined && sites->grain == GRAIN_FUNCTION)
		return site;
	/* A function that is inlined in itself is still the one function. */
	if (whole.inlined && whole.inlined == function_name(sites->places, whole.function))
		whole.inlined = NULL;
	return site_intern(sites, whole, GRAIN_FUNCTION, false);
}

uint32_t site_label(struct sites *sites, uint32_t site, enum grain grain)
{
	return site_intern(sites, sites->all.items[site], grain, true);
}

const char *site_name(const struct sites *sites, const struct site *site)
{
	return site->inlined
		       ?: site->function ? function_name(sites->places, site->function)
					 : NULL;
}
