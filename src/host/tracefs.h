/* The kernel's tracepoints. A tracepoint's name is "system:event". */
#pragma once

#include "base/buffer.h"
#include "host/folder.h"

/* Its path, which the caller frees. Fails if it is not mounted, or not for this user to read. */
struct error *tracefs_find(const char *root, char **ret) MUST_CHECK;

/* The tracepoints whose two parts match these globs, in order. */
name_list tracefs_match(const char *tracefs, const char *system, const char *event);

/* What an attr's config must be. */
struct error *tracefs_id(const char *tracefs, const char *name, uint64_t *ret) MUST_CHECK;

/* These two add a whole file. */
struct error *tracefs_format(const char *tracefs, const char *name, struct buffer *out) MUST_CHECK;
struct error *tracefs_read(const char *tracefs, const char *file, struct buffer *out) MUST_CHECK;
