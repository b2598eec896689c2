#include "analysis/derived.h"

#include <string.h>

struct kind {
	uint32_t type;
	uint64_t config;
};

/* clang-format off */
#define HARDWARE(name) { PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name }
#define LOADS(cache, result) \
	{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16 }
#define CLOCK { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK }

static const struct proportion {
	struct kind part, whole;
	enum derived_form form;
	const char *unit;
} proportions[] = {
	{ HARDWARE(CPU_CYCLES), CLOCK, DERIVED_RATE, "GHz" },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), DERIVED_RATIO, "insn per cycle" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), DERIVED_PERCENT, "of all branches" },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), DERIVED_FINE_PERCENT, "of all cache refs" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), DERIVED_PERCENT, "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), DERIVED_PERCENT, "backend cycles idle" },
	{ LOADS(L1D, MISS), LOADS(L1D, ACCESS), DERIVED_PERCENT, "of all L1-dcache accesses" },
	{ LOADS(L1I, MISS), LOADS(L1I, ACCESS), DERIVED_PERCENT, "of all L1-icache accesses" },
	{ LOADS(LL, MISS), LOADS(LL, ACCESS), DERIVED_PERCENT, "of all LL-cache accesses" },
	{ LOADS(DTLB, MISS), LOADS(DTLB, ACCESS), DERIVED_PERCENT, "of all dTLB cache accesses" },
	{ LOADS(ITLB, MISS), LOADS(ITLB, ACCESS), DERIVED_PERCENT, "of all iTLB cache accesses" },
};

static const struct kind any_clock = CLOCK, instructions = HARDWARE(INSTRUCTIONS),
	stalls[] = { HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(STALLED_CYCLES_BACKEND) };
/* clang-format on */

static bool event_has_kind(const struct perf_event *event, struct kind kind)
{
	if (kind.type == PERF_TYPE_SOFTWARE)
		return event_is_clock(event);
	return event->attr.type == kind.type &&
	       (event->attr.config & PERF_HW_EVENT_MASK) == kind.config;
}

/* Whether they count the same code. A clock runs whatever it is told to exclude. */
static bool events_compare(const struct sheet *sheet, const struct perf_event *part,
			   const struct perf_event *whole)
{
	const struct perf_event_attr *a = &part->attr, *b = &whole->attr;

	if (sheet->cgroups &&
	    strcmp(sheet->cgroups[part->index], sheet->cgroups[whole->index]) != 0)
		return false;
	return event_is_clock(whole) ||
	       (a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
		a->exclude_hv == b->exclude_hv && a->exclude_host == b->exclude_host &&
		a->exclude_idle == b->exclude_idle &&
		a->config >> PERF_PMU_TYPE_SHIFT == b->config >> PERF_PMU_TYPE_SHIFT);
}

/* The count to set it against, or 0. One of its own group was counted over the same span. */
static double whole_find(const struct sheet *sheet, const struct sheet_row *row,
			 const struct perf_event *part, struct kind kind)
{
	double found = 0;

	VECTOR_EACH(each, sheet->events) {
		const struct perf_event *event = *each;
		double count = (double)row->cells[event->index].value.mean;
		if (count && (!found || event->leader == part->leader) &&
		    event_has_kind(event, kind) && events_compare(sheet, part, event))
			found = count;
	}
	return found;
}

static struct derived rate_derive(double count, double nanoseconds)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double rate = count * 1e9 / nanoseconds;
	size_t step = 0;

	for (; rate > 1000 && step + 1 < COUNT_OF(units); step++)
		rate /= 1000;
	return (struct derived){ rate, units[step] };
}

static struct derived first_derive(const struct sheet *sheet, const struct sheet_row *row,
				   const struct perf_event *event, double count)
{
	double elapsed = (double)sheet->times[TOOL_DURATION].mean;

	if (event_is_clock(event) && elapsed)
		return (struct derived){ count / elapsed, "CPUs utilized" };
	for (size_t i = 0; i < COUNT_OF(proportions); i++) {
		const struct proportion *rule = &proportions[i];
		if (!event_has_kind(event, rule->part))
			continue;
		double whole = whole_find(sheet, row, event, rule->whole);
		double factor = rule->form >= DERIVED_PERCENT ? 100 : 1;
		if (whole)
			return (struct derived){ factor * count / whole, rule->unit, rule->form };
		if (event_has_kind(event, instructions))
			return (struct derived){ 0 };
	}

	double nanoseconds = whole_find(sheet, row, event, any_clock);
	return nanoseconds ? rate_derive(count, nanoseconds) : (struct derived){ 0 };
}

struct derivation derive(const struct sheet *sheet, const struct sheet_row *row, size_t event)
{
	const struct perf_event *subject = sheet->events->items[event];
	double count = (double)row->cells[event].value.mean, stalled = 0;
	struct derivation derivation = { 0 };

	if (!row->cells[event].value.count)
		return derivation;
	derivation.first = first_derive(sheet, row, subject, count);
	for (size_t i = 0; i < COUNT_OF(stalls) && event_has_kind(subject, instructions); i++)
		stalled = MAX(stalled, whole_find(sheet, row, subject, stalls[i]));
	if (stalled && count)
		derivation.second = (struct derived){ stalled / count, "stalled cycles per insn",
						      DERIVED_RATIO };
	return derivation;
}
