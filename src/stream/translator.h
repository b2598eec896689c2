/*
 * perf's records as a trace's. Samples that tell of syscalls become calls, signals and exits; a
 * loss becomes a RECORD_LOSS; and the rest are put in envelopes.
 */
#pragma once

#include "abi/source.h"
#include "stream/pairer.h"
#include "stream/perf_stream.h"

/* All of it is borrowed. */
struct translator_setup {
	struct perf_stream *records; /* which also takes the damage that is found here */
	struct pairer_setup calls;   /* without a selection, there are none */
	bool pairs;		     /* its formats have been found */
	/* Whether a sample is wanted as itself. It is given the context of `calls`. */
	bool (*wants)(void *context, const struct perf_record *sample);
};

struct translator;

struct translator *translator_new(struct translator_setup setup);
void translator_free(struct translator *translator);
DEFINE_CLEANUP(translator, struct translator, translator_free)

struct source *translator_source(struct translator *translator);

/* For live records: all up to that time are ready, so a call that has not ended by then blocks. */
void translator_advance(struct translator *translator, uint64_t now);
