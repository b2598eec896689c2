/* What buildid-list and buildid-cache share. */
#pragma once

#include "cmd/replay.h"

/* Adds a line, with room for the longest id. */
void build_line_add(struct buffer *out, const struct build_id *id, const char *path);

/* An ELF file's id, which is never of size 0. `ret_fd` may be NULL. */
struct error *build_identify(const char *path, struct build_id *ret, int *ret_fd) MUST_CHECK;

/*
 * Prints the binaries that a recording lists, or if it has no list, those with samples. `skips`
 * may be NULL. Damage is returned after what could be printed.
 */
struct error *builds_print(const struct replay_settings *settings, bool only_with_samples,
			   bool (*skips)(const struct build_id *id)) MUST_CHECK;
