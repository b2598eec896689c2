/* A tracepoint's payload, which is untrusted, as the values that a call's arguments are. */
#pragma once

#include "abi/perf_record.h"
#include "analysis/payload_plan.h"
#include "syscalls/value.h"

/*
 * Puts a named value for each field; one that is not inside the payload is the word "[damaged]".
 * The sample's event must have a plan.
 */
void payload_decode(struct payload_plans *plans, const struct perf_record *sample,
		    struct value_sink *sink);
