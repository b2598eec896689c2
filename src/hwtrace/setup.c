#include "hwtrace/setup.h"

#include "abi/intel_pt.h"
#include "base/cursor.h"

/* In an event's config. The first says that the second is heeded. */
#define CONFIG_PT (1 << 0)
#define CONFIG_BRANCH (1 << 13)

const char *trace_foreign_name(struct bytes body)
{
	static const char *const names[] = {
		[2] = "Intel BTS", "CoreSight", "Arm SPE", "s390 CPU-measurement", "HiSilicon PTT",
	};
	uint32_t kind = cursor_u32(&(struct cursor){ body });

	if (kind == AUXTRACE_INTEL_PT)
		return NULL;
	return kind < COUNT_OF(names) && names[kind] ? names[kind] : "unknown";
}

static struct clock_rates rates_of(const struct intel_pt_info *info, uint64_t config)
{
	uint64_t mask = info->mtc_period_bits;

	return (struct clock_rates){ mask ? (config & mask) >> __builtin_ctzll(mask) & 15 : 0,
				     info->tsc_ctc_numerator, info->tsc_ctc_denominator,
				     info->max_nonturbo_ratio };
}

struct error *trace_setup_read(struct bytes body, const struct perf_events *events,
			       struct trace_setup *ret)
{
	struct intel_pt_info info = { 0 };
	const struct perf_event *event = NULL;
	size_t start = offsetof(struct intel_pt_info, kind);

	memcpy((char *)&info + start, body.data, MIN(body.size, sizeof info - start));
	if (start + body.size < offsetof(struct intel_pt_info, mtc_bit) || info.time_shift >= 64)
		return error_new("its AUXTRACE_INFO record is damaged");
	VECTOR_EACH(each, events)
		if (!event && (*each)->attr.type == info.pmu_type)
			event = *each;
	if (!event)
		return error_new("the recording lacks the event that made it");

	uint64_t config = event->attr.config;
	*ret = (struct trace_setup){
		event,
		info.is_snapshot,
		info.is_per_cpu,
		.compresses_returns = !(config & info.noretcomp_bit),
		.has_branches = !(config & CONFIG_PT) || config & CONFIG_BRANCH,
		.is_timed = config & info.tsc_bit && info.has_time_zero &&
			    event->attr.sample_type & PERF_SAMPLE_TIME,
		.knows_switches = info.switches >= INTEL_PT_SWITCHES_OF_THREADS,
		rates_of(&info, config),
		info.time_shift,
		info.time_multiplier,
		info.time_zero,
	};
	return NULL;
}

uint64_t trace_time(const struct trace_setup *setup, uint64_t tsc)
{
	if (!setup->is_timed || !tsc)
		return 0;
	return setup->time_zero +
	       (uint64_t)((__uint128_t)tsc * setup->time_multiplier >> setup->time_shift);
}

uint64_t trace_ticks(const struct trace_setup *setup, uint64_t nanoseconds)
{
	if (!setup->time_multiplier)
		return nanoseconds;
	return ((__uint128_t)nanoseconds << setup->time_shift) / setup->time_multiplier;
}
