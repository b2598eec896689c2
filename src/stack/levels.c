#include "stack/levels.h"

bool levels_next(struct levels *levels, struct level *ret)
{
	if (levels->frame == levels->stack.count)
		return false;

	struct frame frame = levels->stack.frames[levels->frame];
	const struct inlined *source = NULL;
	size_t count = levels->detail ? place_source(levels->places, frame.place, &source) : 0;

	*ret = (struct level){ frame, count ? &source[levels->depth] : NULL,
			       levels->detail == LEVELS_WITH_INLINES && levels->depth + 1 < count };
	levels->depth = ret->is_inlined ? levels->depth + 1 : 0;
	levels->frame += !ret->is_inlined;
	return true;
}

const char *level_name(struct places *places, const struct level *level)
{
	struct function *function = place_function(places, level->frame.place);

	if (level->is_inlined)
		return level->source->name;
	return function ? function_name(places, function) : NULL;
}
