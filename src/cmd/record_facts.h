/* What a recording says of this machine, and of the binaries that were sampled. */
#pragma once

#include "cmd/record.h"
#include "machine/machine.h"

struct error *facts_gather(struct facts *facts, const struct record_settings *settings,
			   const struct perf_events *events) MUST_CHECK;

/* Those that a reader will want the names of. */
void builds_list(struct facts *facts, const struct machine *machine,
		 const struct record_settings *settings);
/* While recording goes on, a listed build would be taken for the next file at its path. */
void builds_forget(struct facts *facts);

/* Copies them to the build-id cache, unless the settings say not to. Returns the first failure. */
struct error *builds_cache(const struct machine *machine,
			   const struct record_settings *settings) MUST_CHECK;
