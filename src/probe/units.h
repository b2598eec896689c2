/*
 * For this folder alone: the units of a program's DWARF, and the scopes in each.
 *
 * Decoding every entry is what makes a search slow. So the bytes of each unit are first searched
 * for a name, or for a reference to it, and only the units that may have it are decoded.
 */
#pragma once

#include "binary/linkage.h"
#include "binary/source_spans.h"
#include "probe/entry.h"

/* A function, an inlined copy of one, or a block. */
struct scope {
	Dwarf_Die entry;
	uint32_t outer; /* an earlier scope, or NO_SPAN for a function that is not inlined */
	bool is_function, has_code;
	uint64_t start; /* where it is entered */
};

struct unit {
	Dwarf_Die entry;  /* its skeleton, if it is split */
	Dwarf_Die holder; /* of its other entries */
	struct bytes bytes;
	bool is_indexed; /* and so has these: */
	VECTOR(struct scope) scopes;
	span_list spans;
};

struct units {
	struct object *object;
	Dwarf *dwarf;
	struct bytes info, str, str_offsets, line, line_str;
	uint64_t code_start; /* whatever starts below this was dropped by the linker */
	VECTOR(struct unit) all;
	span_list spans;
	struct source_names names;
};

/* With a NULL `dwarf`, there are no units. */
void units_read(struct object *object, Dwarf *dwarf, struct units *ret);
void units_cleanup(struct units *units);

/* The unit with that number, indexed. */
struct unit *units_get(struct units *units, uint32_t number);
/* The number of the unit that has code at the address, or NO_SPAN. */
uint32_t units_at(const struct units *units, uint64_t address);

/* What follows a 32-bit length. One of 64 bits looks too long, and so yields all the rest. */
struct bytes section_contribution(struct bytes section, uint64_t offset);

/* Each adds the units that may have the thing, and that `found` lacks. It may add others. */
void units_naming(const struct units *units, const char *name, id_list *found);
void units_with_file(const struct units *units, const char *file, id_list *found);
void units_referring(const struct units *units, const id_list *entry_offsets, id_list *found);

/* The innermost scope at an address, or NO_SPAN. */
uint32_t unit_scope_at(const struct unit *unit, uint64_t address);
/* The function, inlined or not, that a scope is or is in. */
uint32_t unit_function_of(const struct unit *unit, uint32_t scope);
/* The same, but one that is not inlined. */
uint32_t unit_frame_of(const struct unit *unit, uint32_t scope);
/* The whole path of a file of its line table. The caller frees it. */
char *unit_path(struct unit *unit, const char *file);
