#include "stack/packing.h"

#include "abi/trace_sample.h"
#include "base/intern.h"
#include "datafile/pack.h"

static void address_note(struct places *places, struct machine *machine, uint32_t pid,
			 bool in_kernel, uint64_t address)
{
	const struct mapping *mapping = machine_mapping(machine, pid, in_kernel, address);

	if (mapping && module_can_answer(mapping->module))
		places_intern(places, &(struct place){ mapping->module,
						       address - mapping->start + mapping->offset,
						       in_kernel });
}

/* For an address that does not say which side of the kernel's border it is on. */
static void code_note(struct places *places, struct machine *machine, uint32_t pid,
		      uint64_t address)
{
	address_note(places, machine, pid, !machine_mapping(machine, pid, false, address), address);
}

/* Which fields are shown as functions is up to a format and to BTF, so any word may be one. */
static void fields_note(struct places *places, struct machine *machine, struct bytes raw)
{
	for (struct cursor fields = { raw }; fields.rest.size >= sizeof(uint64_t);) {
		uint64_t word = cursor_u64(&fields);
		const uint64_t readings[] = { word, (uint32_t)word, word >> 32 };

		for (size_t i = 0; i < COUNT_OF(readings); i++)
			address_note(places, machine, 0, true, readings[i]);
	}
}

static void branches_note(struct places *places, struct machine *machine,
			  const struct perf_record *sample)
{
	struct branches branches = sample_branches(&sample->sample);

	for (size_t i = 0; i < branches.count; i++) {
		code_note(places, machine, sample->pid, branches.items[i].from);
		code_note(places, machine, sample->pid, branches.items[i].to);
	}
}

void packing_note_sample(struct places *places, struct machine *machine,
			 const struct perf_record *sample)
{
	const struct perf_event *event = sample->event;

	if (event->attr.type == PERF_TYPE_TRACEPOINT && perf_event_carrier(event) == CARRIER_COUNT)
		fields_note(places, machine, sample->sample.raw);
	if (perf_event_fault(event))
		address_note(places, machine, sample->pid, false, sample->sample.address);
	if (attr_is_each_branch(&event->attr))
		code_note(places, machine, sample->pid, sample->sample.address);
	branches_note(places, machine, sample);
}

void packing_note_virtual(struct places *places, struct machine *machine,
			  const struct perf_record *record)
{
	machine_apply(machine, record);

	const struct virtual_place *found = machine_virtual(machine, record->ksymbol.start);
	if (found)
		places_intern(places, &(struct place){ found->module, found->line,
						       .jit_symbol = found->symbol });
}

/* Several modules may be one build, as when it is mapped by its inode and by its build-id. */
struct build {
	const char *key;
	struct module *module;
	VECTOR(const struct place *) places;
};

struct builds {
	struct strings keys;
	struct map by_key, by_module;
	VECTOR(struct build *) all;
};

static void builds_cleanup(struct builds *builds)
{
	VECTOR_EACH(build, &builds->all)
		free((*build)->places.items);
	free(builds->all.items);
	map_free_values(&builds->by_key);
	map_cleanup(&builds->by_module);
	strings_cleanup(&builds->keys);
}

static struct build *build_of(struct builds *builds, struct module *module)
{
	struct build *build = map_get(&builds->by_module, (uintptr_t)module);
	if (build)
		return build;

	AUTO_FREE char *text = module_pack_key(module);
	const char *key = strings_intern(&builds->keys, text, strlen(text));
	build = map_get(&builds->by_key, (uintptr_t)key);
	if (!build) {
		build = *VECTOR_ADD(&builds->all) = NEW(struct build);
		*build = (struct build){ key, module };
		map_put(&builds->by_key, (uintptr_t)key, build);
	}
	map_put(&builds->by_module, (uintptr_t)module, build);
	return build;
}

static int build_compare(const void *a, const void *b)
{
	return strcmp((*(struct build *const *)a)->key, (*(struct build *const *)b)->key);
}

static uint64_t named_offset(const struct place *place)
{
	return place->offset - place->is_return;
}

static int place_compare(const void *a, const void *b)
{
	return COMPARE(named_offset(*(const struct place *const *)a),
		       named_offset(*(const struct place *const *)b));
}

static void place_pack(struct packed_module *packed, struct map *symbols, struct module *module,
		       uint64_t offset)
{
	const struct symbol *symbol = module_symbol(module, offset);
	const struct source_frame *frames;
	struct packed_place place = { offset,
				      .symbol = symbol ? map_number(symbols, (uintptr_t)symbol) : 0,
				      .first_frame = packed->frames.count,
				      .frame_count = module_source(module, offset, &frames) };

	if (!module_address(module, offset, &place.address))
		place.address = NOT_LOADED;
	if (symbol && place.symbol > packed->symbols.count)
		*VECTOR_ADD(&packed->symbols) = *symbol;
	for (size_t i = 0; i < place.frame_count; i++)
		*VECTOR_ADD(&packed->frames) = frames[i];
	*VECTOR_ADD(&packed->places) = place;
}

static void places_pack(struct packed_module *packed, struct build *build)
{
	AUTO(map) struct map symbols = { 0 };

	VECTOR_SORT(&build->places, place_compare);
	VECTOR_EACH(place, &build->places)
		if (place == build->places.items || place_compare(place - 1, place))
			place_pack(packed, &symbols, build->module, named_offset(*place));
}

static void step_pack(struct packed_module *packed, struct map *rules, struct module *module,
		      uint64_t offset, bool is_return)
{
	const struct rule *rule = module_rule(module, offset, is_return);
	if (!rule)
		return;

	uint32_t number = map_number(rules, (uintptr_t)rule);
	if (number > packed->rules.count)
		*VECTOR_ADD(&packed->rules) = rule;
	*VECTOR_ADD(&packed->steps) = (struct packed_step){ offset * 2 + is_return, number - 1 };
}

static int step_compare(const void *a, const void *b)
{
	return COMPARE(((const struct packed_step *)a)->key, ((const struct packed_step *)b)->key);
}

static void steps_pack(struct packed_module *packed, const struct build *build)
{
	AUTO(map) struct map rules = { 0 };

	VECTOR_EACH(place, &build->places)
		for (unsigned is_return = 0; is_return < 2; is_return++)
			if ((*place)->steps >> is_return & 1)
				step_pack(packed, &rules, build->module, (*place)->offset,
					  is_return);
	VECTOR_SORT(&packed->steps, step_compare);
}

static bool reader_unwinds(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

static void modules_pack(struct packing *packing, struct builds *builds, struct pack *pack)
{
	const struct place *place;

	for (uint32_t i = 0; (place = places_at(packing->places, i)); i++)
		if (place->module && module_can_answer(place->module))
			*VECTOR_ADD(&build_of(builds, place->module)->places) = place;
	VECTOR_SORT(&builds->all, build_compare);
	VECTOR_EACH(build, &builds->all) {
		struct packed_module packed = { (*build)->key };

		places_pack(&packed, *build);
		if (reader_unwinds(packing->events))
			steps_pack(&packed, *build);

		const struct error *warning = module_fault((*build)->module);
		if (warning)
			packed.warning = *warning;
		*VECTOR_ADD(&pack->modules) = packed;
		packing->addresses += packed.places.count;
	}
}

static void lines_pack(struct packing *packing, struct pack *pack)
{
	typeof(pack->lines) *lines = &pack->lines;
	const struct place *place;

	for (uint32_t i = 0; (place = places_at(packing->places, i)); i++) {
		const struct inlined *source;
		for (size_t count = place_source(packing->places, place, &source); count--;
		     source++) {
			const char *text = source_text(packing->texts, place, source);
			if (text)
				*VECTOR_ADD(lines) =
					(struct packed_line){ source->file, source->line, text };
		}
	}
	VECTOR_SORT(lines, packed_line_compare);
	VECTOR_EACH(line, lines)
		if (line == lines->items || packed_line_compare(line - 1, line))
			lines->items[packing->source_lines++] = *line;
	lines->count = packing->source_lines;
}

struct error *packing_finish(struct packing *packing, struct buffer *out)
{
	AUTO(builds) struct builds builds = { 0 };
	AUTO(pack) struct pack pack = { 0 };

	modules_pack(packing, &builds, &pack);
	if (packing->texts)
		lines_pack(packing, &pack);
	return pack_encode(&pack, out);
}
