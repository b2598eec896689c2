#include "stack/place.h"

#include "base/intern.h"

/* A place, and what has been learned of it. */
struct known_place {
	struct place place;
	bool has_function, has_source;
	uint32_t source_count;
	struct function *function;
	struct inlined *source;
};

#define BLOCK_PLACES 1024

struct places {
	VECTOR(struct known_place *) blocks;
	uint32_t count;
	struct map by_hash;
	struct map functions; /* by symbol, or by a JIT's function */
	struct strings names;
	struct coarseness coarseness;
	struct map joined;	       /* by place_group() */
	const struct place *strays[2]; /* where those in no mapping are joined: by in_kernel */
};

struct places *places_new(void)
{
	return NEW(struct places);
}

void places_free(struct places *places)
{
	VECTOR_EACH(block, &places->blocks) {
		for (size_t i = 0; i < BLOCK_PLACES; i++)
			free((*block)[i].source);
		free(*block);
	}
	free(places->blocks.items);
	map_cleanup(&places->by_hash);
	map_free_values(&places->functions);
	map_cleanup(&places->joined);
	strings_cleanup(&places->names);
	free(places);
}

static uint64_t place_hash(const struct place *place)
{
	return ((uintptr_t)place->module << 20) + place->offset * 8 + place->is_return * 4 +
	       (uintptr_t)place->jit_symbol;
}

void places_expect_stray(const struct places *places, uint64_t address)
{
	map_expect(&places->by_hash, place_hash(&(struct place){ .offset = address }));
}

static const struct place *exact_intern(struct places *places, struct place place)
{
	place.is_return &= place.module != NULL; /* there is nothing to name it by */

	uint64_t key = place_hash(&place);
	struct known_place *known;

	for (; (known = map_get(&places->by_hash, key)); key++)
		if (known->place.module == place.module && known->place.offset == place.offset &&
		    known->place.is_return == place.is_return &&
		    known->place.in_kernel == place.in_kernel &&
		    known->place.jit_symbol == place.jit_symbol) {
			known->place.steps |= place.steps;
			return &known->place;
		}

	place.number = places->count++;
	if (place.number % BLOCK_PLACES == 0)
		*VECTOR_ADD(&places->blocks) = memory_new(BLOCK_PLACES, sizeof *known);
	known = &places->blocks.items[place.number / BLOCK_PLACES][place.number % BLOCK_PLACES];
	known->place = place;
	map_put(&places->by_hash, key, known);
	if (place.module)
		place.module->has_samples = true;
	return &known->place;
}

void places_coarsen(struct places *places, struct coarseness coarseness)
{
	places->coarseness = coarseness;
}

/* What the place is joined with others by, or 0. Nothing is read from a file to find out. */
static uintptr_t place_group(const struct places *places, const struct place *place)
{
	const struct coarseness *coarse = &places->coarseness;
	struct module *module = place->module;

	if (!module || !coarse->functions || !module_is_read(module, coarse->keeps_inlines))
		return 0;
	return (uintptr_t)module_symbol(module, place->offset - place->is_return)
		       ?: coarse->unnamed ? (uintptr_t)module
					  : 0;
}

const struct place *places_intern(struct places *places, const struct place *place)
{
	const struct place **stray = &places->strays[place->in_kernel];

	if (!place->module && places->coarseness.unnamed)
		return *stray ?: (*stray = exact_intern(places, *place));

	uintptr_t group = place_group(places, place);
	const struct place *known = group ? map_get(&places->joined, group) : NULL;

	if (known)
		return known;
	known = exact_intern(places, *place);
	if (group)
		map_put(&places->joined, group, (void *)known);
	return known;
}

const struct place *places_at(const struct places *places, uint32_t number)
{
	return number < places->count
		       ? &places->blocks.items[number / BLOCK_PLACES][number % BLOCK_PLACES].place
		       : NULL;
}

/* NULL but for a JIT's code that has a name. */
static const struct source_frame *place_jit_function(const struct place *place)
{
	return place->jit_symbol && place->module->kind == MODULE_JIT
		       ? jit_name_function(place->jit_symbol)
		       : NULL;
}

struct function *place_function(struct places *places, const struct place *place)
{
	struct known_place *known = (struct known_place *)place;

	if (known->has_function || !place->module)
		return known->function;
	known->has_function = true;

	const struct symbol *symbol =
		place->jit_symbol ?: module_symbol(place->module, place->offset - place->is_return);
	if (!symbol)
		return NULL;

	uint64_t key = (uintptr_t)place_jit_function(place) ?: (uintptr_t)symbol;
	known->function = map_get(&places->functions, key);
	if (!known->function) {
		known->function = NEW(struct function);
		*known->function = (struct function){ .symbol = symbol, .module = place->module };
		map_put(&places->functions, key, known->function);
	}
	return known->function;
}

static const char *name_intern(struct places *places, const char *linked)
{
	AUTO_FREE char *demangled = symbol_demangle(linked);
	const char *name = demangled ?: linked;

	return strings_intern(&places->names, name, strlen(name));
}

const char *function_name(struct places *places, struct function *function)
{
	return function->name ?: (function->name = name_intern(places, function->symbol->name));
}

uint64_t place_displacement(const struct place *place)
{
	const struct function *function = ((const struct known_place *)place)->function;
	uint64_t address;

	if (!function || place->module->kind == MODULE_VIRTUAL ||
	    !module_address(place->module, place->offset - place->is_return, &address))
		return 0;
	return address + place->is_return - (place->jit_symbol ?: function->symbol)->start;
}

/* `room` is for a frame that nothing else holds. */
static size_t source_find(const struct place *place, struct source_frame *room,
			  const struct source_frame **ret)
{
	if (place_is_virtual(place, VIRTUAL_PYTHON)) {
		*room = (struct source_frame){ place->jit_symbol->name, place->module->path,
					       place->offset };
		*ret = room;
		return 1;
	}
	*ret = place_jit_function(place);
	if (*ret)
		return (*ret)->file != NULL;
	return place->module ? module_source(place->module, place->offset - place->is_return, ret)
			     : 0;
}

static void source_keep(struct places *places, struct known_place *known)
{
	const struct source_frame *frames;
	struct source_frame room;

	known->has_source = true;
	known->source_count = source_find(&known->place, &room, &frames);
	if (known->source_count)
		known->source = memory_new(known->source_count, sizeof *known->source);
	for (size_t i = 0; i < known->source_count; i++) {
		const char *name = frames[i].function, *file = frames[i].file;
		known->source[i] =
			(struct inlined){ name ? name_intern(places, name) : NULL,
					  file ? strings_intern(&places->names, file, strlen(file))
					       : NULL,
					  frames[i].line };
	}
}

size_t place_source(struct places *places, const struct place *place, const struct inlined **ret)
{
	struct known_place *known = (struct known_place *)place;

	if (!known->has_source)
		source_keep(places, known);
	*ret = known->source;
	return known->source_count;
}
