/*
 * A site is a frame as a profile tells it from others. Places that differ only below the profile's
 * grain are one site, and a place in inlined code is several. Sites are numbered from 0.
 */
#pragma once

#include "analysis/tuples.h"
#include "stack/walk.h"

enum grain {
	GRAIN_MODULE, /* which reads no symbols */
	GRAIN_FUNCTION,
	GRAIN_LINE,
	GRAIN_ADDRESS,
};

struct site {
	const struct place *place; /* any of its places; NULL for the mark of a cut stack */
	struct function *function; /* or NULL */
	const char *inlined;	   /* the name of what is inlined in the function here, or NULL */
	const char *file;	   /* NULL if it is not known, or is below the grain */
	unsigned line;
};

/* Set the first three members; the rest starts as zero. */
struct sites {
	struct places *places;
	enum grain grain;
	bool inlines;
	bool joins_unnamed; /* all of a module's code without a name is one site */

	VECTOR(struct site) all;
	struct tuples identities;
	id_list identified; /* by identity: its site */
	id_list leaves;	    /* by place: its site plus one, or 0 */
	id_list frames;	    /* by place: where its first site is in the lists, or 0 */
	id_list lists;	    /* each a count, and then that many sites, outermost first */
};

void sites_cleanup(struct sites *sites);

/* Lets places be one where their sites are, which makes most lookups hit the cache. */
void sites_coarsen_places(const struct sites *sites);

/* Where a sample was taken: the function that holds the code, and the innermost line. */
uint32_t sites_of_leaf(struct sites *sites, const struct place *place);
/* Adds the stack's sites to `list`, from its root or its mark. */
void sites_of_stack(struct sites *sites, struct stack stack, id_list *list);

/* The site of the whole function that a site is in. */
uint32_t site_symbol(struct sites *sites, uint32_t site);
/* What a call graph of this grain has for a site. There, inlined copies are all one. */
uint32_t site_label(struct sites *sites, uint32_t site, enum grain grain);

/* Of the function, inlined or not. NULL if it has none. */
const char *site_name(const struct sites *sites, const struct site *site);
