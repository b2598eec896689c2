/* Anything that yields records: the seam between the back ends and the stream. */
#pragma once

#include "abi/trace_record.h"
#include "base/error.h"

struct source {
	/*
	 * Never waits: sets *ret to NULL if no record is ready. A record is aligned to 8 bytes,
	 * `size` of its bytes can be read, and it stays valid until the next call.
	 */
	struct error *(*next)(struct source *source, const struct record **ret);
};
