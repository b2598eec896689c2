/*
 * Gives a finished perf.data another section of sonde's own. All else in it stays byte for byte,
 * whether sonde understands it or not.
 */
#pragma once

#include "base/error.h"

/* False for a pipe's form, a folder, and the oldest files, which have no room for features. */
bool amend_is_possible(const char *path);

/*
 * `to` appears whole or not at all, and is as old as `from`, since its age tells which binaries
 * can be the recorded ones. It may be `from` itself. Any other file there is kept as TO.old.
 */
struct error *amend_file(const char *from, const char *to, struct bytes section) MUST_CHECK;
