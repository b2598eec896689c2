/* An Intel PT trace as it is stored, for -D. */
#pragma once

#include "abi/perf_record.h"
#include "view/output.h"

/* The members of an AUXTRACE_INFO record, a line each; nothing for another kind of trace. */
void trace_info_dump(struct buffer *out, const struct perf_event_header *header);

/* A line for each packet. */
struct error *trace_packets_dump(struct output *output, struct bytes trace) MUST_CHECK;
