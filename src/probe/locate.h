/* Finds a program or a library by the name that someone would call it. */
#pragma once

#include "binary/object.h"

/*
 * A name with a slash is a path. Any other is looked for in this folder, in $PATH, and where the
 * dynamic linker looks; "libc" will do for "libc.so.6". The result is absolute, with no links.
 */
struct error *binary_locate(const char *name, char **ret) MUST_CHECK;

/* Every error names the path. */
struct error *binary_open(const char *path, struct object **ret) MUST_CHECK;
