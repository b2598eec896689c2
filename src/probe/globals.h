/* Which part of a global or static variable a byte is, by its binary's DWARF. */
#pragma once

#include "base/buffer.h"
#include "binary/object.h"

/* The variables of one object, which must outlive it. Units are read until one has the answer. */
struct globals;

struct globals *globals_new(struct object *object);
void globals_free(struct globals *globals);

/*
 * Adds what would follow the variable's name in C, such as ".slots[3].head". A union is named as
 * a whole, since nothing tells which member is in use; bit fields that share the byte are named
 * together, as ".{ready,busy}". Returns how far the byte is into what was named, and sets
 * *ret_scalar if that is a single value.
 */
uint64_t globals_path_add(struct globals *globals, const struct symbol *variable, uint64_t offset,
			  struct buffer *path, bool *ret_scalar);
