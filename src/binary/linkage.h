/*
 * An object as a debugger needs it: every name of every function, what the dynamic linker fills
 * in, and the DWARF itself. Whatever these return lives as long as the object.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/vector.h"
#include "binary/object.h"

struct function_symbol {
	struct symbol symbol; /* its name may end in "@VERSION" */
	bool is_local;
	bool is_indirect; /* an IFUNC: the code here only chooses the function */
};

typedef VECTOR(struct function_symbol) function_symbols;

/* Adds those that it defines, aliases and repeats included, in no order. */
void object_functions(struct object *object, function_symbols *functions);

/*
 * The entry of the GOT that will hold a variable's address. A library reaches even its own
 * variables that way, since the program may have copied them. False if there is none.
 */
bool object_variable_slot(struct object *object, const char *name, uint64_t *ret);

const GElf_Ehdr *object_header(const struct object *object);
bool object_has_section(const struct object *object, const char *name);
/* The segments that are loaded as code, from 0. False past the last. */
bool object_code_segment(const struct object *object, size_t number, GElf_Phdr *ret);

/* Fails if libdwfl, given its file, would open another or inflate too much. */
struct error *object_check_alone(const struct object *object) MUST_CHECK;

/* NULL if there is none. Call it before anything else reads the DWARF. */
Dwarf *object_dwarf_with_locations(struct object *object);
/*
 * The entry that holds a unit's other entries: itself, or the one in its .dwo file. Never ask libdw
 * for that, since it would open any path that the file names.
 */
Dwarf_Die object_unit_contents(struct object *object, Dwarf_Die unit);
/* Its .eh_frame, or NULL. The caller ends it, before the object. */
Dwarf_CFI *object_frames(struct object *object);
