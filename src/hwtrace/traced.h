/* What a sample that was decoded from a hardware trace says, beyond what any sample does. */
#pragma once

#include "base/common.h"

enum traced_flag {
	TRACED_BRANCH = 1 << 0,
	TRACED_CALL = 1 << 1,
	TRACED_RETURN = 1 << 2,
	TRACED_CONDITIONAL = 1 << 3,
	TRACED_SYSTEM = 1 << 4, /* into the kernel or out of it, by a syscall */
	TRACED_ASYNCHRONOUS = 1 << 5,
	TRACED_INTERRUPT = 1 << 6,
	TRACED_ABORT = 1 << 7, /* of a transaction */
	TRACED_BEGIN = 1 << 8, /* of the trace, or after a gap in it */
	TRACED_END = 1 << 9,
	TRACED_IN_TRANSACTION = 1 << 10,
};

/* A branch goes from its sample's `ip` to its `address`. Either is 0 where there is no trace. */
struct traced {
	uint32_t flags;
	uint32_t depth;		  /* of the calls that its thread is known to be in, before it */
	struct bytes instruction; /* at `ip`; empty if the code was not needed, or not found */
};

/* As perf numbers them. */
enum trace_gap_code {
	TRACE_GAP_BAD_PACKET = 3,
	TRACE_GAP_NO_CODE = 5,
	TRACE_GAP_MISMATCH,
	TRACE_GAP_OVERFLOW,
	TRACE_GAP_LOST,
	TRACE_GAP_ENDLESS = 10,
	TRACE_GAP_CODES,
};

/* It completes "because". NULL for a number that is not in use. */
const char *trace_gap_reason(enum trace_gap_code code);

/* A stretch of trace that could not be decoded. Decoding resumes after it. */
struct trace_gap {
	uint32_t code; /* an enum trace_gap_code */
	uint64_t ip;
	const char *reason;
};
