#include "hwtrace/clock.h"

#define TSC_BITS 56
#define TMA_BITS 16

static void clock_set(struct trace_clock *clock, uint64_t tsc)
{
	clock->now = MAX(clock->now, tsc);
	clock->cycles_base = tsc;
	clock->cycles = 0;
}

static uint64_t tsc_widen(uint64_t low, uint64_t reference)
{
	int64_t distance = (int64_t)((low - reference) << (64 - TSC_BITS)) >> (64 - TSC_BITS);

	return reference >> TSC_BITS ? reference + distance : low;
}

static uint64_t crystal_to_tsc(const struct clock_rates *rates, uint64_t ticks)
{
	return ticks * rates->tsc_ticks / rates->crystal_ticks;
}

/* A TMA ties the TSC before it to the crystal, of which an MTC gives 8 bits. */
static void crystal_align(struct trace_clock *clock, const struct packet *tma)
{
	uint32_t shift = clock->rates.mtc_shift;

	if (!clock->rates.crystal_ticks || !clock->tsc)
		return;
	clock->crystal_base = clock->tsc - tma->detail -
			      crystal_to_tsc(&clock->rates, tma->value & ((1U << shift) - 1));
	clock->crystal = 0;
	clock->mtc = tma->value >> shift;
	clock->mtc_mask = ((1U << (TMA_BITS - shift)) - 1) & UINT8_MAX;
}

static void crystal_advance(struct trace_clock *clock, uint32_t mtc)
{
	if (!clock->mtc_mask)
		return;

	uint64_t periods = ((mtc - clock->mtc - 1) & clock->mtc_mask) + 1;
	clock->crystal += periods << clock->rates.mtc_shift;
	clock->mtc = mtc;
	clock->mtc_mask = UINT8_MAX;
	clock_set(clock, clock->crystal_base + crystal_to_tsc(&clock->rates, clock->crystal));
}

static void cycles_advance(struct trace_clock *clock, uint64_t cycles)
{
	if (!clock->core_ratio || !clock->tsc)
		return;
	clock->cycles += cycles;

	uint64_t ticks = clock->cycles * clock->rates.nominal_ratio / clock->core_ratio;
	clock->now = MAX(clock->now, clock->cycles_base + ticks);
}

void trace_clock_take(struct trace_clock *clock, const struct packet *packet, uint64_t reference)
{
	switch (packet->kind) {
	case PACKET_TSC:
		clock->tsc = tsc_widen(packet->value, reference);
		clock->mtc_mask = 0;
		clock_set(clock, clock->tsc);
		break;
	case PACKET_TMA:
		crystal_align(clock, packet);
		break;
	case PACKET_MTC:
		crystal_advance(clock, packet->value);
		break;
	case PACKET_CYC:
		cycles_advance(clock, packet->value);
		break;
	case PACKET_CBR:
		clock_set(clock, clock->now);
		clock->core_ratio = packet->value;
		break;
	default:
		break;
	}
}
