/*
 * The shape of a list of events, before any name is looked up.
 *
 *	list    = (event | group) {"," (event | group)}
 *	group   = [name] "{" event {"," event} "}" [":" modifiers]
 *	event   = head ["/" [term {"," term}] "/" [[":"] modifiers]]
 *	term    = name ["=" value]
 *
 * What the colons in a head mean depends on its names, so they are left in it.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* A piece of the list. */
struct word {
	char *text;   /* NULL if it is absent */
	size_t place; /* where it starts */
};

struct term {
	struct word name, value;
};

typedef VECTOR(struct term) term_list;

struct written_event {
	struct word whole, head, modifiers;
	bool has_slashes;
	term_list terms;
};

struct written_group {
	struct word name; /* "" for braces alone, and absent for an event outside any */
	struct word modifiers;
	VECTOR(struct written_event) events;
};

struct syntax {
	const char *text; /* borrowed */
	size_t place;
	VECTOR(struct written_group) groups;
	VECTOR(char *) strings; /* of every word */
};

/* Each reads all of `syntax->text`. The words live as long as the syntax. */
struct error *syntax_read_list(struct syntax *syntax) MUST_CHECK;
struct error *syntax_read_terms(struct syntax *syntax, term_list *terms) MUST_CHECK;
void syntax_cleanup(struct syntax *syntax);

static inline void term_list_cleanup(term_list *terms)
{
	free(terms->items);
}

/* Takes what is before the first `separator` off a word. With none, the rest becomes absent. */
struct word word_split(struct syntax *syntax, struct word *rest, char separator);

/* Decimal, or hexadecimal after 0x. */
struct error *word_number(const struct syntax *syntax, struct word word, uint64_t least,
			  uint64_t most, uint64_t *ret) MUST_CHECK;

/* Makes it an error of usage, whose hint shows the text with a mark under `place`. */
struct error *syntax_blame(const struct syntax *syntax, size_t place,
			   struct error *error) MAKES_ERROR;
