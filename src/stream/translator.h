/*
 * perf's records as a trace's. Samples that tell of syscalls become calls, signals and exits; a
 * loss becomes a RECORD_LOSS; and the rest are put in envelopes.
 */
#pragma once

#include "abi/source.h"
#include "stream/perf_stream.h"
#include "syscalls/selection.h"

/* All of it is borrowed. */
struct translator_setup {
	struct perf_stream *records;
	const struct selection *selection; /* or NULL for no syscalls */
	const char *arch;		   /* as uname(2) has it, or NULL */

	/* A thread's name, as of the records that have come out so far. */
	const char *(*comm_of)(void *context, uint32_t tid);
	void *context;
};

struct translator;

struct translator *translator_new(struct translator_setup setup);
void translator_free(struct translator *translator);
DEFINE_CLEANUP(translator, struct translator, translator_free)

struct source *translator_source(struct translator *translator);
