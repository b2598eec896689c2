/*
 * Lines of source code: those that a recording was packed with, or else those of the files here.
 * A file that is newer than the recording, or than the binary that names it, is not used.
 */
#pragma once

#include "stack/place.h"

/* All zeroes, but for the settings, is a new one. */
struct source_texts {
	const struct facts *facts;
	const char *symfs; /* or NULL */
	bool only_packed;
	/* If not NULL, files are under this alone. The user chose them, so any date will do. */
	const char *prefix;
	uint64_t prefix_strip; /* how many folders it stands in for */
	struct map files;      /* by their interned paths */
	size_t newer_files;    /* how many were passed over for that */
	size_t unread_files;
	const char *
		unread_path; /* one of those, and absolute if any is: a distribution's seldom are */
};

/* Without its newline; or NULL. `source` is one of the place's. It lives as long as the texts. */
const char *source_text(struct source_texts *texts, const struct place *place,
			const struct inlined *source);
/*
 * After source_text(): why that line is missing or may not match, to follow the file's name, as in
 * "is not there". NULL if all is well.
 */
const char *source_doubt(const struct source_texts *texts, const struct inlined *source);
void source_texts_cleanup(struct source_texts *texts);
