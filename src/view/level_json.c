#include "view/level_json.h"

#include "view/json.h"

void level_json(struct buffer *out, struct places *places, const struct level *level,
		struct level_members members)
{
	const struct place *place = level->frame.place;
	size_t start = out->size;

	json_address(out, "address", level->frame.address);
	json_flag(out, "kernel", place->in_kernel);
	if (members.symbol) {
		json_text(out, "symbol", level_name(places, level));
		if (members.symbol_offset && place_function(places, place) && !level->is_inlined)
			json_number(out, "symbol_offset", place_displacement(place));
	}
	if (members.module) {
		json_text(out, "dso", place->module ? place->module->path : NULL);
		if (place->module)
			json_address(out, "offset", place->offset);
	}
	if (members.line && level->source && level->source->file) {
		json_text(out, "file", level->source->file);
		json_number(out, "line", level->source->line);
	}
	if (members.texts)
		json_text(out, "code", source_text(members.texts, place, level->source));
	if (level->is_inlined)
		json_literal(out, "inlined", "true");
	json_enclose(out, start);
}
