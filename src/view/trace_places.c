#include "view/trace_places.h"

#include "view/json.h"
#include "view/level_json.h"
#include "view/text.h"

#define FRAME_COLUMN 39

static void location_add(struct buffer *out, const struct module *module, const char *name,
			 uint64_t offset)
{
	if (module) {
		escape_message(out, bytes_of(module->path));
		buffer_add_char(out, '@');
	}
	if (name) {
		escape_message(out, bytes_of(name));
		buffer_add_char(out, '+');
	}
	text_add_hex(out, offset);
}

static void code_add(struct buffer *out, const struct trace_style *style, struct frame leaf)
{
	const char *name = level_name(style->places, &(struct level){ leaf });
	uint64_t unnamed = style->verbose ? leaf.place->offset : leaf.address;

	location_add(out, style->verbose ? leaf.place->module : NULL, name,
		     name ? place_displacement(leaf.place) : unnamed);
}

/* Only for -v, as it opens whatever file was mapped. The caller frees the name. */
static char *target_name(const struct trace_style *style, const struct place *target,
			 uint64_t *ret_offset)
{
	bool is_file = target->module && target->module->kind == MODULE_FILE;
	const struct symbol *symbol =
		style->verbose && is_file ? module_symbol(target->module, target->offset) : NULL;

	*ret_offset = target->offset;
	if (!symbol || !module_address(target->module, target->offset, ret_offset))
		return NULL;
	*ret_offset -= symbol->start;
	return symbol_demangle(symbol->name) ?: string_format("%s", symbol->name);
}

void fault_text(struct buffer *out, const struct trace_style *style, const struct sighting *fault)
{
	uint64_t offset;
	AUTO_FREE char *name = target_name(style, &fault->target.place, &offset);

	buffer_add_string(out, " [");
	code_add(out, style, fault->leaf);
	buffer_add_string(out, "] => ");
	location_add(out, fault->target.place.module, name, offset);
	buffer_add_string(out, " (");
	buffer_add_char(out, fault->target.kind);
	buffer_add_string(out, fault->leaf.place->in_kernel ? "k)" : ".)");
}

static void level_add(struct buffer *out, struct places *places, const struct level *level)
{
	const char *name = level_name(places, level);
	const struct module *module = level->frame.place->module;

	buffer_add_spaces(out, FRAME_COLUMN);
	if (name) {
		escape_message(out, bytes_of(name));
	} else {
		buffer_add_char(out, '[');
		text_add_hex(out, level->frame.place->offset);
		buffer_add_char(out, ']');
	}
	buffer_add_string(out, " (");
	escape_message(out, bytes_of(level->is_inlined ? "inlined"
				     : module	       ? module->path
						       : "[unknown]"));
	buffer_add_string(out, ")\n");
}

/* A line for each of its levels. */
struct frame_text {
	size_t start;
	uint32_t size, lines;
};

void frame_texts_cleanup(struct frame_texts *texts)
{
	buffer_cleanup(&texts->all);
	free(texts->by_place.items);
}

static const struct frame_text *frame_text(const struct trace_style *style,
					   const struct frame *frame)
{
	struct frame_texts *texts = style->frame_texts;

	while (texts->by_place.count <= frame->place->number)
		*VECTOR_ADD(&texts->by_place) = (struct frame_text){ 0 };

	struct frame_text *text = &texts->by_place.items[frame->place->number];
	if (text->lines)
		return text;

	struct levels levels = { style->places, { frame, 1 }, LEVELS_WITH_INLINES };
	text->start = texts->all.size;
	for (struct level level; levels_next(&levels, &level); text->lines++)
		level_add(&texts->all, style->places, &level);
	text->size = texts->all.size - text->start;
	return text;
}

static size_t lines_size(const char *text, size_t lines)
{
	const char *end = text;

	while (lines--)
		end = (const char *)rawmemchr(end, '\n') + 1;
	return end - text;
}

void stack_text(struct buffer *out, const struct trace_style *style,
		const struct sighting *sighting)
{
	const char *cut = sighting->stack.cut ? cut_reason(sighting->stack.cut) : NULL;
	size_t left = sighting->most_levels;

	for (size_t i = 0; i < sighting->stack.count; i++) {
		const struct frame_text *text = frame_text(style, &sighting->stack.frames[i]);
		const char *lines = style->frame_texts->all.data + text->start;
		if (text->lines > left) {
			buffer_add(out, lines, lines_size(lines, left));
			cut = "there are more frames; raise --max-stack";
			left = 0;
			break;
		}
		buffer_add(out, lines, text->size);
		left -= text->lines;
	}
	if (cut && (left || !sighting->most_is_asked))
		buffer_printf(out, "%*s[cut] (%s)\n", FRAME_COLUMN, "", cut);
}

static const struct level_members all_members = { true, true, true, true };

void fault_json(struct buffer *out, const struct trace_style *style, const struct sighting *fault)
{
	const struct place *target = &fault->target.place;
	uint64_t offset;
	AUTO_FREE char *name = target_name(style, target, &offset);

	json_word(out, "kind",
		  perf_event_fault(fault->sample->event) == FAULT_MAJOR ? "major" : "minor");
	json_key(out, "code");
	level_json(out, style->places, &(struct level){ fault->leaf }, all_members);

	json_key(out, "target");
	size_t start = out->size;
	json_address(out, "address", fault->sample->sample.address);
	json_text(out, "dso", target->module ? target->module->path : NULL);
	if (target->module) {
		json_address(out, "offset", target->offset);
		json_flag(out, "executable", fault->target.kind == 'x');
	}
	if (name) {
		json_text(out, "symbol", name);
		json_number(out, "symbol_offset", offset);
	}
	json_enclose(out, start);
}

void stack_json(struct buffer *out, const struct trace_style *style,
		const struct sighting *sighting)
{
	struct levels levels = sighting_levels(sighting, style->places);
	const char *cut = cut_name(sighting->stack.cut);
	size_t shown = 0;

	json_literal(out, "stack", "[");
	for (struct level level; levels_next(&levels, &level); shown++) {
		if (shown == sighting->most_levels) {
			cut = "max_stack";
			break;
		}
		buffer_add_string(out, shown ? "," : "");
		level_json(out, style->places, &level, all_members);
	}
	buffer_add_char(out, ']');
	json_text(out, "cut", cut);
}
