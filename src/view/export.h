/* A timeline in the formats of other programs. docs/export.md says what each holds. */
#pragma once

#include "analysis/nesting.h"
#include "view/call_slices.h"

struct hot_code;

struct export_input {
	const char *title;
	const struct timeline *timeline;
	struct bytes notes;		 /* lines, as standard error would have them */
	const struct call_slices *calls; /* or NULL */
	struct bytes cpus;		 /* the text of their slices, if there are any */
	struct hot_code *code;		 /* or NULL */
	const struct nesting *nesting;	 /* which export_timeline() needs */
};

typedef struct error *export_writer(struct output *output, const struct export_input *export);

MUST_CHECK export_writer export_folded, export_svg, export_pprof, export_speedscope, export_firefox,
	export_timeline;

/* Takes the first line off some notes, and returns it without the program's name. */
static inline struct bytes export_next_note(struct bytes *notes)
{
	static const char name[] = "sonde: ";
	const uint8_t *line = notes->data, *end = memchr(line, '\n', notes->size);
	size_t size = end ? (size_t)(end - line) : notes->size, taken = size + (end != NULL);
	size_t skipped =
		size >= strlen(name) && !memcmp(line, name, strlen(name)) ? strlen(name) : 0;

	*notes = (struct bytes){ line + taken, notes->size - taken };
	return (struct bytes){ line + skipped, size - skipped };
}
