#include "hwtrace/traced.h"

const char *trace_gap_reason(enum trace_gap_code code)
{
	static const char *const reasons[TRACE_GAP_CODES] = {
		[TRACE_GAP_BAD_PACKET] = "some bytes are not a known packet",
		[TRACE_GAP_NO_CODE] = "the code that ran is not at hand",
		[TRACE_GAP_MISMATCH] = "the trace does not fit the code",
		[TRACE_GAP_OVERFLOW] = "the CPU's buffer overflowed",
		[TRACE_GAP_LOST] = "trace data was lost",
		[TRACE_GAP_ENDLESS] = "the code loops for ever where the trace goes on",
	};

	return reasons[code];
}
