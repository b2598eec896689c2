/* One level of a stack, as the JSON object that docs/script.md describes. */
#pragma once

#include "base/buffer.h"
#include "stack/levels.h"
#include "stack/source_text.h"

struct level_members {
	bool symbol, symbol_offset, module, line;
	struct source_texts *texts; /* NULL to leave out the line's text */
};

void level_json(struct buffer *out, struct places *places, const struct level *level,
		struct level_members members);
