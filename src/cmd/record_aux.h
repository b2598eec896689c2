/* record's part in a hardware trace: its options, what a decoder is told, and what the user is. */
#pragma once

#include "cmd/record.h"
#include "datafile/writer.h"

/* Each is a `set` for a struct record_settings. */
struct error *record_set_buffers(void *settings, const char *text);
struct error *record_set_snapshot(void *settings, const char *text);

/* Checks the options against the trace, or against there being none, and resolves its filters. */
struct error *record_aux_settle(struct record_settings *settings) MUST_CHECK;

/* Adds the records that come before any trace. `sampler` may be NULL, or have no trace. */
struct error *record_aux_introduce(const struct record_settings *settings,
				   const struct sampler *sampler, struct writer *writer) MUST_CHECK;

/* These two say nothing without a trace. */
void record_aux_tell_start(const struct record_settings *settings, const struct sampler *sampler);
void record_aux_tell_end(const struct sampler *sampler);
