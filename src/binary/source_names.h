/* The fullest name that the DWARF has for a function. */
#pragma once

#include <elfutils/libdw.h>

#include "base/map.h"

/* Entries that nest deeper than this are not read. */
#define MOST_NESTING 1000

#define CHILD_EACH(child, parent)                                                            \
	for (Dwarf_Die child##_, *child = dwarf_child(parent, &child##_) ? NULL : &child##_; \
	     child; child = dwarf_siblingof(child, child) ? NULL : child)

/* All zeroes is an empty set. */
struct source_names {
	struct map outlines; /* by unit */
	struct map built;    /* by declaration */
};

/*
 * Its linkage name. C++ compilers leave that out for what is local to a file, and then it is the
 * name inside those of its namespaces and classes. NULL if it has none. It lives as long as the
 * set.
 */
const char *source_name(struct source_names *names, Dwarf_Die function);
void source_names_cleanup(struct source_names *names);
