/* perf's build-id cache: a copy of each binary that was profiled, in ~/.debug or $PERF_BUILDID_DIR.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* Where a build's "elf", "vdso" or "kallsyms" would be. The caller frees it. */
char *build_cache_path(const struct build_id *id, const char *kind);

/* Copies all of `fd` there, unless it is there already. `path` is what the binary was mapped as. */
struct error *build_cache_add(const struct build_id *id, const char *kind, const char *path,
			      int fd) MUST_CHECK;
