/* The names in a folder. */
#pragma once

#include "base/vector.h"

/* Owns its strings. */
typedef VECTOR(char *) name_list;

void name_list_cleanup(name_list *names);

/*
 * The names that match a glob, with numbers in their order, and none that starts with a dot.
 * A folder that cannot be read has none.
 */
name_list folder_list(const char *pattern, const char *path_format, ...) PRINTF_LIKE(2);
