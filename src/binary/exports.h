/* Single symbols that an object exports, found without reading all its names. */
#pragma once

#include "binary/object.h"

struct exported {
	uint64_t address, size;
	uint64_t offset; /* in the file */
};

/* It says no to most names after reading a few bytes. */
bool object_export(const struct object *object, const char *name, struct exported *ret);
