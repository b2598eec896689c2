/*
 * Returns that are watched without a return probe.
 *
 * Such a probe replaces the return address, so an exception that reaches the function finds no
 * caller, and the program aborts. Ordinary probes on its return instructions change nothing.
 */
#pragma once

#include "binary/object.h"
#include "probe/probe.h"

struct probe_exits {
	bool may_unwind;	  /* if not, a return probe will do, and the rest is empty */
	VECTOR(uint64_t) offsets; /* of its return instructions, in the file */
	bool may_jump_away;	  /* by a tail call, whose return is then not seen */
	struct error *fault;	  /* why there are no offsets, or NULL */
};

/* It keeps the file of the last site open for the next. All zeroes is a new one. */
struct exit_finder {
	char *path;
	struct object *object;
	bool has_exceptions;
};

void exit_finder_cleanup(struct exit_finder *finder);

/* For a site at the start of a function. */
struct error *probe_exits_find(struct exit_finder *finder, const struct probe_site *site,
			       struct probe_exits *ret) MUST_CHECK;
void probe_exits_cleanup(struct probe_exits *exits);

/* As probe_return_definition(), for the return instruction at `offset`. */
char *probe_exit_definition(const struct probe_site *site, uint64_t offset, const char *group,
			    const char *name);
