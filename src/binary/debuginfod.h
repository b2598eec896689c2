/*
 * Files by build-id, from the servers that $DEBUGINFOD_URLS lists. Without that variable, nothing
 * is loaded or asked.
 */
#pragma once

#include "base/error.h"

enum debuginfod_kind {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUG_FILE,
};

/*
 * Sets *ret to the path of a copy, which the caller frees; or to NULL if no server has one. A
 * server may send anything, so the caller checks the build-id.
 */
struct error *debuginfod_fetch(enum debuginfod_kind kind, struct bytes build_id,
			       char **ret) MUST_CHECK;

/* The list that the user has set, or NULL. */
const char *debuginfod_servers(void);
