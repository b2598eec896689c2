/*
 * Finds what a recording's facts list about a module, without a search of the lists: there may be
 * as many entries as modules. All zeroes is an empty index, which fills as it is used. The lists
 * may grow meanwhile, as a pipe's do, but must not shrink.
 */
#pragma once

#include "base/intern.h"
#include "datafile/facts.h"

struct listed {
	struct strings keys;
	struct map builds, hashes; /* of struct build_id, by key */
	struct map jit_logs;	   /* of where each starts, by pid */
	size_t builds_seen, hashes_seen, jit_logs_seen;
};

/* Empty if the path has none, or two that differ. */
struct build_id listed_build(struct listed *listed, const struct facts *facts, const char *path);
/* `key` is the text of an entry in content_hashes. Empty if there is none. */
struct build_id listed_hash(struct listed *listed, const struct facts *facts, const char *key);
/* The codes of the process's first log. Their `data` is NULL if it has none. */
struct bytes listed_jit_log(struct listed *listed, const struct facts *facts, uint32_t pid);

void listed_cleanup(struct listed *listed);
