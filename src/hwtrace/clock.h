/* The TSC at each point of a trace, from its timing packets. It never runs backwards. */
#pragma once

#include "hwtrace/ipt.h"

struct clock_rates {
	uint32_t mtc_shift;		   /* an MTC comes every 2^this ticks of the crystal */
	uint32_t tsc_ticks, crystal_ticks; /* in the same time; 0 if that is not known */
	uint32_t nominal_ratio;		   /* of the TSC to the bus clock; or 0 */
};

/* All zeroes but for `rates` is a clock that has seen nothing. */
struct trace_clock {
	struct clock_rates rates;
	uint64_t now; /* or 0 */

	uint64_t tsc;			/* of the last such packet */
	uint64_t crystal_base, crystal; /* the TSC at some tick, and the ticks since */
	uint32_t mtc, mtc_mask;		/* the last, and which of its bits are known; or 0 */
	uint64_t cycles_base, cycles;	/* likewise */
	uint32_t core_ratio;
};

/* `reference` is any TSC near this one, for the 8 high bits that packets lack. */
void trace_clock_take(struct trace_clock *clock, const struct packet *packet, uint64_t reference);
