/*
 * One function's instructions, each with its line of source and the samples that were taken at it.
 *
 * Tally samples with heat_add(), ask heat_functions() which are hot, and annotate each. Text is not
 * escaped. Code is shown only from the very build that was recorded.
 */
#pragma once

#include "analysis/heat.h"
#include "binary/instructions.h"
#include "stack/source_text.h"

/* What annotations share. Set the syntax and the texts' settings; the rest starts as zero. */
struct annotator {
	enum syntax syntax;
	bool without_lines; /* so that no debug information is read */
	struct source_texts texts;
	struct places *places; /* its own, which are exact */
	struct map slots;      /* by object: a slot_list */
};

void annotator_cleanup(struct annotator *annotator);

struct annotated_line {
	const char *file; /* interned */
	unsigned number;
	const char *text;	/* or NULL */
	const char *doubt;	/* as source_doubt() */
	struct weight *weights; /* by event: of all its instructions */
};

struct annotated {
	struct instruction instruction; /* only the address is set, if there is a fault */
	const char *text; /* with its target's name, as in "call   1180 <leaf>"; "" with a fault */
	const char *target_name;      /* of the symbol that it refers to, or NULL */
	uint64_t target_displacement; /* into that */
	bool is_through_slot; /* it refers to a pointer, and the symbol is what that points to */
	uint64_t destination; /* of a jump or a call, if that is known and in the module; or 0 */
	const struct annotated *landing;   /* of a jump within the function, or NULL */
	const struct annotated_line *line; /* the innermost; or NULL */
	const char *inlined; /* the function which that is in, if it was inlined here; interned */
	struct weight *weights; /* by event */
};

struct annotation {
	struct module *module;
	const char *name;
	uint64_t start, size; /* as the module's symbols have them */
	uint64_t offset;      /* of the start, in the module */
	uint64_t inside;      /* the offset that it was asked for by */
	/* Why there is no code, or NULL. Then only the addresses that were sampled are listed. */
	struct error *fault;
	VECTOR(struct annotated) instructions;
	VECTOR(struct annotated_line *) lines; /* each once, in the order that they first come */
	size_t unknown_count;		       /* of instructions that could not be decoded */
	size_t event_count;
	struct weight *totals; /* by event: of the function */

	struct instructions decoded;
};

/*
 * Of the function that has the offset, or NULL if none has. It borrows from the annotator, but
 * not from the heat. Each array of weights has `event_count` items.
 */
struct annotation *annotation_new(struct annotator *annotator, struct heat *heat,
				  size_t event_count, struct module *module, uint64_t offset);
void annotation_free(struct annotation *annotation);
DEFINE_CLEANUP(annotation, struct annotation, annotation_free)

/* The one that has the address, or NULL. */
struct annotated *annotation_at(const struct annotation *annotation, uint64_t address);
