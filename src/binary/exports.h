/* Single symbols that an object exports, found without reading all its names. */
#pragma once

#include "binary/object.h"

struct exported {
	uint64_t address, size;
	uint64_t offset; /* in the file */
};

/* It says no to most names after reading a few bytes. */
bool object_export(const struct object *object, const char *name, struct exported *ret);
/* The function whose code is at that offset, exported or not. False if its bounds are unknown. */
bool object_function_at(const struct object *object, uint64_t offset, struct exported *ret);
