/*
 * For this folder alone: where a value is, in terms that tracefs can follow.
 *
 * tracefs can take a register, a constant or an address in the file, and then add an offset and
 * load, several times over. It can do no other arithmetic.
 */
#pragma once

#include "probe/points.h"

/* The kernel's limit on an argument, with its type. */
#define LONGEST_FETCH 63

enum base_kind {
	BASE_NONE,
	BASE_FILE, /* where the program is loaded */
	BASE_FETCH,
};

/* The sum of a base and an offset is the value, or its address. */
struct value_place {
	enum base_kind base;
	char fetch[LONGEST_FETCH + 1];
	int64_t offset;
	bool in_memory;
	unsigned shift; /* how many of the low bits are something else's */
};

/* The instruction from which places are seen. */
struct viewpoint {
	struct program *program;
	const struct point *point;
	bool is_return;
};

/* Of a register's value, by its DWARF number. */
struct error *value_place_of_register(const struct viewpoint *view, uint64_t number,
				      struct value_place *ret) MUST_CHECK;
/* Of a part of a variable, in bits, by an expression of DWARF's. */
struct error *value_place_evaluate(const struct viewpoint *view, Dwarf_Attribute *attribute,
				   Dwarf_Op *steps, size_t count, uint64_t bit_offset,
				   uint64_t bit_size, struct value_place *ret) MUST_CHECK;
/* The expression that holds at the point. False if none does. */
bool location_find(const struct point *point, Dwarf_Attribute *attribute, Dwarf_Op **ret,
		   size_t *ret_count);

/* Whether it is one expression, which holds for the whole of a scope or only claims to. */
bool location_is_single(Dwarf_Attribute *location);
/* Whether the step leads to what the caller put on the stack. */
bool step_is_in_callers_frame(const struct point *point, const Dwarf_Op *step);

/* Goes to a part of the value. */
void value_place_advance(struct value_place *place, int64_t bits);
/* Goes from a pointer to what it points to. */
struct error *value_place_follow(const struct viewpoint *view,
				 struct value_place *place) MUST_CHECK;
/* Makes `fetch` alone yield the value. With `in_user`, it is in a task's memory. */
struct error *value_place_load(const struct viewpoint *view, bool in_user,
			       struct value_place *place) MUST_CHECK;
