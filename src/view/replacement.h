/*
 * An output that is of no use unless it is whole. An earlier file at its path stays until then.
 *
 * Where a rename would not do, as for a device, a hard link or a folder that takes no new file, it
 * is written in place. Messages about either name the path, which is borrowed.
 */
#pragma once

#include "base/path.h"
#include "view/output.h"

/* All zeroes may be cleaned up. */
struct replacement {
	struct output output;
	struct draft draft;
	bool has_draft;
};

struct error *replacement_open(struct replacement *replacement, const char *path) MUST_CHECK;
struct error *replacement_close(struct replacement *replacement) MUST_CHECK;
void replacement_cleanup(struct replacement *replacement);
