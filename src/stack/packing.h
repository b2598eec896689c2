/* Asks the binaries about every place that has been interned, and keeps the answers as a pack. */
#pragma once

#include "machine/machine.h"
#include "stack/source_text.h"

struct packing {
	struct places *places;
	const struct perf_events *events; /* as the file has them */
	struct source_texts *texts;	  /* NULL to leave the source out */

	/* What went into it. */
	size_t addresses, source_lines;
};

/* Interns what a reader may name in a sample besides its stack. Call it in the sample's turn. */
void packing_note_sample(struct places *places, struct machine *machine,
			 const struct perf_record *sample);

/* Takes the record that announces a virtual frame, which a recorder's walker never meets. */
void packing_note_virtual(struct places *places, struct machine *machine,
			  const struct perf_record *record);

/* Adds the pack's bytes. A module that cannot be found is left out, and has a fault. */
struct error *packing_finish(struct packing *packing, struct buffer *out) MUST_CHECK;
