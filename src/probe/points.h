/* For this folder alone: the instructions of a program that a spec stands for. */
#pragma once

#include "probe/program.h"
#include "probe/spec.h"

struct point {
	uint64_t address;
	char *name;	   /* of its function, as it is shown */
	struct unit *unit; /* NULL where there is no DWARF; and then these two mean nothing */
	uint32_t function; /* the scope of the function that was asked for, inlined or not */
	uint32_t scope;	   /* the innermost block of that function */
	bool is_start;	   /* of that function */
	bool is_entry;	   /* and it is really called, here */
	struct error *note;
};

typedef VECTOR(struct point) point_list;

/* Adds at least one, in the order of their addresses. */
struct error *points_find(struct program *program, const struct probe_spec *spec,
			  point_list *points) MUST_CHECK;
/* The start of each copy of the spec's function: the fragments that are split off it too. */
struct error *points_find_bodies(struct program *program, const struct probe_spec *spec,
				 point_list *points) MUST_CHECK;
void point_list_cleanup(point_list *points);

static inline struct scope *point_function(const struct point *point)
{
	return &point->unit->scopes.items[point->function];
}
