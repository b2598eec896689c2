/* For this folder alone: every copy of a function, from symbols and from DWARF. */
#pragma once

#include "probe/points.h"

/* Adds the start of each. It adds at least one, or says what is nearest. */
struct error *functions_find(struct program *program, const struct probe_spec *spec,
			     bool with_fragments, point_list *points) MUST_CHECK;

/* Any instruction, as a place in the function that holds it. `name` is copied, if it is given. */
struct point point_at(struct program *program, uint64_t address, const char *name);
/* The same, as a place in the function that has the scope `function`. */
struct point point_in(struct program *program, struct unit *unit, uint32_t function,
		      uint64_t address);
