/*
 * Lines of source code: those that a recording was packed with, or else those of the files here.
 * A file that is newer than the recording, or than the binary that names it, is not used.
 */
#pragma once

#include "stack/place.h"

/* All zeroes, but for the first two, is a new one. */
struct source_texts {
	const struct facts *facts;
	const char *symfs; /* or NULL */
	bool only_packed;
	struct map files;   /* by their interned paths */
	size_t newer_files; /* how many were passed over for that */
};

/* Without its newline; or NULL. `source` is one of the place's. It lives as long as the texts. */
const char *source_text(struct source_texts *texts, const struct place *place,
			const struct inlined *source);
void source_texts_cleanup(struct source_texts *texts);
