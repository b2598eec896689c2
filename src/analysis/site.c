#include "analysis/site.h"

enum {
	IDENTITY_WORDS = 5
};

void sites_cleanup(struct sites *sites)
{
	id_list_cleanup(&sites->lists);
	id_list_cleanup(&sites->frames);
	id_list_cleanup(&sites->leaves);
	id_list_cleanup(&sites->identified);
	tuples_cleanup(&sites->identities);
	free(sites->all.items);
}

void sites_coarsen_places(const struct sites *sites)
{
	places_coarsen(sites->places,
		       (struct coarseness){ .functions = sites->grain == GRAIN_FUNCTION,
					    .keeps_inlines = sites->inlines,
					    .unnamed = sites->joins_unnamed });
}

/* Broken callchains have an address in no mapping for each sample. Its place is its identity. */
static uint32_t stray_intern(struct sites *sites, const struct place *place)
{
	uint32_t *known = id_list_at(&sites->leaves, place->number);

	if (!*known) {
		*VECTOR_ADD(&sites->all) = (struct site){ place };
		*known = sites->all.count;
	}
	return *known - 1;
}

static uint32_t site_intern(struct sites *sites, struct site site, enum grain grain, bool is_label)
{
	const struct place *place = site.place;
	bool by_address = grain == GRAIN_ADDRESS ||
			  (grain > GRAIN_MODULE && !site.function && !sites->joins_unnamed);
	uint64_t identity[IDENTITY_WORDS] = { 0 };

	if (by_address && place && !place->module)
		return stray_intern(sites, place);
	if (grain < GRAIN_LINE) {
		site.file = NULL;
		site.line = 0;
	}
	if (place) {
		const void *holder = site.function ?: (void *)place->module;
		identity[0] = is_label && site.inlined && !by_address ? 0 : (uintptr_t)holder;
		identity[1] = by_address ? place->offset : (uintptr_t)site.inlined;
		identity[2] =
			(uint64_t)site.line << 3 | by_address << 2 | place->in_kernel << 1 | 1;
		identity[3] = (uintptr_t)site.file;
		identity[4] = by_address ? (uintptr_t)site.inlined : 0;
	}
	/* Without lines the last two words are always zero. */
	sites->identities.width = IDENTITY_WORDS - (sites->grain < GRAIN_LINE ? 2 : 0);

	uint32_t number = tuples_intern(&sites->identities, identity);
	if (number == sites->identified.count) {
		*VECTOR_ADD(&sites->identified) = sites->all.count;
		*VECTOR_ADD(&sites->all) = site;
	}
	return sites->identified.items[number];
}

/* `source` is the place's line in some function, or NULL. */
static uint32_t site_at(struct sites *sites, const struct place *place,
			const struct inlined *source, bool is_inlined)
{
	struct site site = { place };

	if (sites->grain > GRAIN_MODULE)
		site.function = place_function(sites->places, place);
	if (source) {
		site.inlined = is_inlined ? source->name ?: "[unknown]" : NULL;
		site.file = source->file;
		site.line = source->line;
	}
	return site_intern(sites, site, sites->grain, false);
}

static uint32_t leaf_make(struct sites *sites, const struct place *place)
{
	const struct inlined *source = NULL;
	bool has_line = sites->grain >= GRAIN_LINE && place_source(sites->places, place, &source);

	return site_at(sites, place, has_line ? source : NULL, false);
}

uint32_t sites_of_leaf(struct sites *sites, const struct place *place)
{
	uint32_t *known = id_list_at(&sites->leaves, place->number);

	if (!*known)
		*known = 1 + leaf_make(sites, place);
	return *known - 1;
}

/* Returns where the first is in the lists. */
static uint32_t frames_make(struct sites *sites, const struct place *place)
{
	const struct inlined *source = NULL;
	size_t count = sites->grain > GRAIN_MODULE && place_function(sites->places, place)
			       ? place_source(sites->places, place, &source)
			       : 0;

	*VECTOR_ADD(&sites->lists) = MAX(count, 1);
	if (!count)
		*VECTOR_ADD(&sites->lists) = sites_of_leaf(sites, place);
	for (size_t level = count; level--;)
		*VECTOR_ADD(&sites->lists) =
			site_at(sites, place, &source[level], level + 1 < count);
	return sites->lists.count - MAX(count, 1);
}

static void frames_add(struct sites *sites, const struct place *place, id_list *list)
{
	uint32_t *known = id_list_at(&sites->frames, place->number);

	if (!*known)
		*known = frames_make(sites, place);

	const uint32_t *first = &sites->lists.items[*known];
	for (size_t level = 0; level < first[-1]; level++)
		*VECTOR_ADD(list) = first[level];
}

void sites_of_stack(struct sites *sites, struct stack stack, id_list *list)
{
	if (stack.cut)
		*VECTOR_ADD(list) = site_intern(sites, (struct site){ 0 }, GRAIN_MODULE, false);
	for (size_t i = stack.count; i--;)
		if (sites->inlines)
			frames_add(sites, stack.frames[i].place, list);
		else
			*VECTOR_ADD(list) = sites_of_leaf(sites, stack.frames[i].place);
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
