/* perf's build-id cache, in ~/.debug or $PERF_BUILDID_DIR: a copy of each profiled binary. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "base/vector.h"

/* Where a build's "elf", "vdso" or "kallsyms" would be. The caller frees it. */
char *build_cache_path(const struct build_id *id, const char *kind);

/* Copies all of `fd` there, unless it is there already. `path` is what the binary was mapped as. */
struct error *build_cache_add(const struct build_id *id, const char *kind, const char *path,
			      int fd) MUST_CHECK;

struct cached_build {
	struct build_id id;
	char *path; /* that it was added as */
};

typedef VECTOR(struct cached_build) cached_builds;

/* In the order of their ids. */
cached_builds build_cache_list(void);
void cached_builds_cleanup(cached_builds *builds);

bool build_cache_has(const struct build_id *id);

/* Removes every kind of copy. It is no failure if there was none. */
struct error *build_cache_remove(const struct build_id *id) MUST_CHECK;
