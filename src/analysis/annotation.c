#include "analysis/annotation.h"

#include <inttypes.h>

#include "binary/slots.h"
#include "machine/modules.h"

/* The making of one annotation. */
struct work {
	struct annotator *annotator;
	struct annotation *annotation;
	const struct function *function;
	const struct spot *spots;
	size_t spot_count;
	struct tuples lines;
	struct buffer text;
};

static void work_cleanup(struct work *work)
{
	tuples_cleanup(&work->lines);
	buffer_cleanup(&work->text);
}

void annotator_cleanup(struct annotator *annotator)
{
	MAP_EACH(entry, &annotator->slots)
		free(((slot_list *)entry->value)->items);
	map_free_values(&annotator->slots);
	source_texts_cleanup(&annotator->texts);
	places_cleanup(&annotator->places);
}

void annotation_free(struct annotation *annotation)
{
	VECTOR_EACH(line, &annotation->lines) {
		free((*line)->weights);
		free(*line);
	}
	free(annotation->lines.items);
	free(annotation->instructions.items);
	free(annotation->totals);
	instructions_cleanup(&annotation->decoded);
	error_free(annotation->fault);
	free(annotation);
}

static int address_compare(const void *key, const void *item)
{
	const struct instruction *instruction = &((const struct annotated *)item)->instruction;
	uint64_t address = *(const uint64_t *)key;

	if (address < instruction->address)
		return -1;
	return address - instruction->address >= MAX(instruction->size, 1U);
}

struct annotated *annotation_at(const struct annotation *annotation, uint64_t address)
{
	return VECTOR_SEARCH(&annotation->instructions, &address, address_compare);
}

static const struct place *place_at(struct annotator *annotator, struct module *module,
				    uint64_t offset)
{
	return places_intern(annotator->places,
			     &(struct place){ module, offset, module->kind == MODULE_KERNEL });
}

static struct error *absence_explain(const struct module *module)
{
	if (module->kind == MODULE_KERNEL && strcmp(module->name, KERNEL_NAME) != 0)
		return error_new("the code of kernel modules and BPF programs cannot be read");
	if (module->kind == MODULE_KERNEL && !module->set->search->vmlinux)
		return error_hint(error_new("the kernel's code is not at hand"),
				  "give --vmlinux this kernel's uncompressed ELF file");

	struct error *error = error_new("%s", module->fault->message);
	return module->fault->hint ? error_hint(error, "%s", module->fault->hint) : error;
}

static struct error *code_list(struct work *work)
{
	struct annotation *annotation = work->annotation;
	struct object *object = module_object(annotation->module);

	if (!object)
		return absence_explain(annotation->module);
	TRY(instructions_read(object, annotation->start, annotation->size, work->annotator->syntax,
			      &annotation->decoded));
	VECTOR_EACH(instruction, &annotation->decoded.all) {
		*VECTOR_ADD(&annotation->instructions) =
			(struct annotated){ *instruction, instruction->text };
		annotation->unknown_count += instruction->is_unknown;
	}
	return NULL;
}

static uint64_t spot_address(const struct annotation *annotation, const struct spot *spot)
{
	return spot->offset - annotation->offset + annotation->start;
}

/* So that every sample has somewhere to go, though there be no code. */
static void bare_addresses_list(struct work *work)
{
	struct annotation *annotation = work->annotation;

	for (size_t i = 0; i < work->spot_count; i++) {
		uint64_t address = spot_address(annotation, &work->spots[i]);
		if (!annotation_at(annotation, address))
			*VECTOR_ADD(&annotation->instructions) =
				(struct annotated){ { address, .text = "" }, "" };
	}
}

static const char *text_keep(struct work *work, const char *text, size_t size)
{
	return strings_intern(&work->annotation->decoded.texts, text, size);
}

static const struct slot *slot_find(struct annotator *annotator, struct object *object,
				    uint64_t address)
{
	slot_list *slots = map_get(&annotator->slots, (uintptr_t)object);

	if (!slots) {
		map_put(&annotator->slots, (uintptr_t)object, slots = NEW(slot_list));
		*slots = slots_read(object);
	}
	return slots_find(slots, address);
}

static void target_name(struct work *work, struct annotated *annotated)
{
	const struct instruction *instruction = &annotated->instruction;
	struct object *object = module_object(work->annotation->module);
	bool is_direct = instruction->reference == REFERS_DIRECTLY;
	const struct slot *slot =
		is_direct ? NULL : slot_find(work->annotator, object, instruction->target);
	uint64_t target = slot ? slot->value : instruction->target;
	const struct symbol *symbol = slot && slot->name
					      ? &(struct symbol){ .name = slot->name }
					      : symbols_find(object_symbols(object), target);

	if (instruction->flow && (is_direct || slot))
		annotated->destination = target;
	if (!symbol)
		return;

	AUTO_FREE char *demangled = symbol_demangle(symbol->name);
	const char *name = demangled ?: symbol->name;
	annotated->target_name = text_keep(work, name, strlen(name));
	annotated->target_displacement = target - symbol->start;
	annotated->is_through_slot = slot;
}

static void target_follow(struct work *work, struct annotated *annotated)
{
	const struct instruction *instruction = &annotated->instruction;
	const struct annotated *landing = annotation_at(work->annotation, instruction->target);
	struct buffer *text = &work->text;

	if (landing && instruction->flow == FLOW_JUMP && instruction->reference == REFERS_DIRECTLY)
		annotated->landing = landing;
	target_name(work, annotated);
	text->size = 0;
	buffer_add_string(text, instruction->text);
	if (instruction->reference == REFERS_TO_MEMORY)
		buffer_printf(text, "        # %" PRIx64, instruction->target);
	if (annotated->target_name) {
		buffer_printf(text, " <%s", annotated->target_name);
		if (annotated->target_displacement)
			buffer_printf(text, "+%#" PRIx64, annotated->target_displacement);
		buffer_add_string(text, annotated->is_through_slot ? "@got>" : ">");
	}
	annotated->text = text_keep(work, text->data, text->size);
}

static void line_find(struct work *work, struct annotated *annotated)
{
	struct annotator *annotator = work->annotator;
	struct annotation *annotation = work->annotation;
	const struct place *place =
		place_at(annotator, annotation->module,
			 annotated->instruction.address - annotation->start + annotation->offset);
	const struct inlined *source;
	size_t depth = place_source(annotator->places, place, &source);

	if (depth > 1)
		annotated->inlined = source->name ?: "[unknown]";
	if (!depth || !source->file || !source->line)
		return;

	uint32_t number =
		tuples_intern(&work->lines, (uint64_t[]){ (uintptr_t)source->file, source->line });
	if (number == annotation->lines.count) {
		struct annotated_line *line = NEW(struct annotated_line);
		line->file = source->file;
		line->number = source->line;
		line->text = source_text(&annotator->texts, place, source);
		line->doubt = source_doubt(&annotator->texts, source);
		line->weights = memory_new(annotation->event_count, sizeof *line->weights);
		*VECTOR_ADD(&annotation->lines) = line;
	}
	annotated->line = annotation->lines.items[number];
}

/* A symbol may lie within another, and then its samples are its own, as they are in a report. */
static void samples_spread(struct work *work)
{
	struct annotation *annotation = work->annotation;
	size_t events = annotation->event_count;
	struct weight *weights = annotation->totals =
		memory_new(annotation->instructions.count + 1, events * sizeof *weights);

	VECTOR_EACH(annotated, &annotation->instructions)
		annotated->weights = weights += events;
	for (size_t i = 0; i < work->spot_count; i++) {
		const struct spot *spot = &work->spots[i];
		struct annotated *annotated =
			annotation_at(annotation, spot_address(annotation, spot));
		if (!annotated || spot->event >= events ||
		    module_symbol(spot->module, spot->offset) != work->function->symbol)
			continue;
		weight_add(&annotation->totals[spot->event], spot->weight);
		weight_add(&annotated->weights[spot->event], spot->weight);
		if (annotated->line)
			weight_add(&annotated->line->weights[spot->event], spot->weight);
	}
}

struct annotation *annotation_new(struct annotator *annotator, struct heat *heat,
				  size_t event_count, struct module *module, uint64_t offset)
{
	annotator->places = annotator->places ?: places_new();

	const struct place *place = place_at(annotator, module, offset);
	struct function *function = place_function(annotator->places, place);
	if (!function)
		return NULL;

	struct annotation *annotation = NEW(struct annotation);
	AUTO(work) struct work work = { annotator, annotation, function, .lines.width = 2 };
	*annotation = (struct annotation){ module,
					   function_name(annotator->places, function),
					   function->symbol->start,
					   function->symbol->size,
					   offset - place_displacement(place),
					   offset,
					   .event_count = event_count };
	work.spot_count =
		heat_spots(heat, module, annotation->offset, annotation->size, &work.spots);
	annotation->fault = code_list(&work);
	bare_addresses_list(&work);
	VECTOR_EACH(annotated, &annotation->instructions) {
		if (annotated->instruction.reference)
			target_follow(&work, annotated);
		if (!annotator->without_lines)
			line_find(&work, annotated);
	}
	samples_spread(&work);
	return annotation;
}
