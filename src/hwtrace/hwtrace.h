/*
 * A recording's records, with samples decoded from its Intel PT trace among them, in time order.
 *
 * Each record that comes out must be applied to the machine before the next is asked for. A trace
 * without times comes out just before its thread's EXIT, or at the end. One thread uses it.
 */
#pragma once

#include "datafile/reader.h"
#include "hwtrace/itrace.h"
#include "hwtrace/traced.h"
#include "machine/machine.h"
#include "stream/perf_stream.h"

struct hwtrace;

/* What kind of trace the recording has, if it is not Intel PT; or NULL. */
const char *hwtrace_foreign_name(const struct reader *reader);

/* The reader has Intel PT, and has given no record yet. It and the machine are borrowed. */
struct error *hwtrace_open(struct reader *reader, struct machine *machine,
			   const struct itrace *itrace, struct hwtrace **ret) MUST_CHECK;
void hwtrace_free(struct hwtrace *hwtrace);
DEFINE_CLEANUP(hwtrace, struct hwtrace, hwtrace_free)

/* The recorded ones, and then those that are made of the trace. */
const struct perf_events *hwtrace_events(const struct hwtrace *hwtrace);

/* Each is NULL unless the record was made of the trace, and is valid until the next. */
struct decoded {
	const struct traced *traced;
	const struct trace_gap *gap;
};

/* As perf_stream_next(), on the reader's stream. */
bool hwtrace_next(struct hwtrace *hwtrace, struct perf_stream *stream, struct perf_record *ret,
		  struct decoded *ret_decoded);

/* How many there have been so far, whether or not they were asked for. */
uint64_t hwtrace_gaps(const struct hwtrace *hwtrace, enum trace_gap_code code);

/* Why the samples may be less than true, gaps apart; or NULL. */
const char *hwtrace_warning(const struct hwtrace *hwtrace);
