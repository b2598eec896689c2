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
