#include "events/intel_pt.h"

#include <inttypes.h>

#include "host/system.h"

#define USUAL_PERIOD 3 /* an MTC every 8 crystal ticks, and a PSB every 16 KB */

/* These are the bits of the register IA32_RTIT_CTL, so they are the same on every CPU. */
static const struct pmu_fixed_format formats[] = {
	{ "branch", 1 << 13 },		{ "cyc", 1 << 1 },	  { "cyc_thresh", 15 << 19 },
	{ "event", UINT64_C(1) << 31 }, { "fup_on_ptw", 1 << 5 }, { "mtc", 1 << 9 },
	{ "mtc_period", 15 << 14 },	{ "noretcomp", 1 << 11 }, { "notnt", UINT64_C(1) << 55 },
	{ "psb_period", 15 << 24 },	{ "pt", 1 << 0 },	  { "ptw", 1 << 12 },
	{ "pwr_evt", 1 << 4 },		{ "tsc", 1 << 10 },	  { 0 },
};

const struct pmu intel_pt_stand_in = { "intel_pt", "/dev/null", INT32_MAX, .formats = formats };

/* Terms that not every CPU has. */
static const struct option_term {
	const char *name, *capability;
	const char *values; /* a file with a bit for each that the CPU takes; or NULL */
	const char *user;   /* a term with which even 0 must be among them; or NULL */
} option_terms[] = {
	{ "cyc", "caps/psb_cyc" },
	{ "cyc_thresh", "caps/psb_cyc", "caps/cycle_thresholds" },
	{ "psb_period", "caps/psb_cyc", "caps/psb_periods" },
	{ "mtc", "caps/mtc" },
	{ "mtc_period", "caps/mtc", "caps/mtc_periods", "mtc" },
	{ "ptw", "caps/ptwrite" },
	{ "fup_on_ptw", "caps/ptwrite" },
	{ "pwr_evt", "caps/power_event_trace" },
	{ "event", "caps/event_trace" },
	{ "notnt", "caps/tnt_disable" },
};

/* Or 0, if the kernel has no such term. */
static uint64_t term_bits(const struct pmu *pmu, const char *name)
{
	struct pmu_format format;

	return pmu_format_find(pmu, name, &format) ? format.bits : 0;
}

/* The usual period, or else the longest below it, or else the shortest above; in its place. */
static uint64_t period_choose(const struct pmu *pmu, const char *name, const char *file)
{
	uint64_t bits = term_bits(pmu, name), offered = pmu_number(pmu, file, 16);
	uint64_t lower = offered & ((2 << USUAL_PERIOD) - 1);

	if (!offered)
		return 0;
	return (lower ? 63 - __builtin_clzll(lower) : __builtin_ctzll(offered)) * (bits & -bits) &
	       bits;
}

uint64_t intel_pt_default_config(const struct pmu *pmu)
{
	uint64_t config = term_bits(pmu, "tsc") | term_bits(pmu, "pt") | term_bits(pmu, "branch");

	if (pmu_number(pmu, "caps/mtc", 16) && pmu_number(pmu, "caps/mtc_periods", 16))
		config |= term_bits(pmu, "mtc") |
			  period_choose(pmu, "mtc_period", "caps/mtc_periods");
	if (pmu_number(pmu, "caps/psb_cyc", 16))
		config |= period_choose(pmu, "psb_period", "caps/psb_periods");
	return config;
}

static struct error *term_check(const struct pmu *pmu, const struct option_term *term,
				uint64_t config)
{
	uint64_t bits = term_bits(pmu, term->name);
	uint64_t value = bits ? (config & bits) >> __builtin_ctzll(bits) : 0;
	uint64_t offered = term->values ? pmu_number(pmu, term->values, 16) : UINT64_MAX;
	AUTO(buffer) struct buffer list = { 0 };

	if (!value && !(term->user && config & term_bits(pmu, term->user)))
		return NULL;
	if (!pmu_number(pmu, term->capability, 16) || !offered)
		return error_hint(error_new("this CPU's Intel PT has no %s", term->name),
				  "leave that term out");
	if (value < 64 && offered >> value & 1)
		return NULL;
	for (; offered; offered &= offered - 1)
		buffer_printf(&list, " %d", __builtin_ctzll(offered));
	return error_hint(error_new("this CPU's %s cannot be %" PRIu64, term->name, value),
			  "it is one of:%.*s", (int)list.size, list.data);
}

struct error *intel_pt_check(const struct pmu *pmu, uint64_t config)
{
	uint64_t pt = term_bits(pmu, "pt");

	/* Without that bit the kernel refuses `branch`, and traces branches of its own accord. */
	if (pt && !(config & pt) && config & term_bits(pmu, "branch"))
		return error_hint(error_new("intel_pt cannot have pt=0"),
				  "branch=0 leaves the branches out");
	if (config & term_bits(pmu, "fup_on_ptw") && !(config & term_bits(pmu, "ptw")))
		return error_hint(error_new("intel_pt cannot have fup_on_ptw without ptw"),
				  "give both");
	for (size_t i = 0; pmu != &intel_pt_stand_in && i < COUNT_OF(option_terms); i++)
		TRY(term_check(pmu, &option_terms[i], config));
	return NULL;
}

static const struct pmu *pmu_find(const struct pmus *pmus)
{
	VECTOR_EACH(pmu, pmus)
		if (!strcmp(pmu->name, intel_pt_stand_in.name))
			return pmu;
	return &intel_pt_stand_in;
}

size_t intel_pt_ranges(const char *root)
{
	AUTO(pmus) struct pmus pmus = pmus_read(root);
	const struct pmu *pmu = pmu_find(&pmus);

	return pmu == &intel_pt_stand_in ? SIZE_MAX : pmu_number(pmu, "nr_addr_filters", 10);
}

bool intel_pt_traces_events(const char *root)
{
	AUTO(pmus) struct pmus pmus = pmus_read(root);

	return pmu_number(pmu_find(&pmus), "caps/event_trace", 16);
}

struct intel_pt_info intel_pt_describe(const char *root)
{
	AUTO(pmus) struct pmus pmus = pmus_read(root);
	const struct pmu *pmu = pmu_find(&pmus);
	AUTO_FREE char *ratio = system_read("%s/tsc_art_ratio", pmu->path);
	const char *colon = ratio ? strchr(ratio, ':') : NULL;

	return (struct intel_pt_info){
		.header = { PERF_TYPE_AUXTRACE_INFO, 0, sizeof(struct intel_pt_info) },
		.kind = AUXTRACE_INTEL_PT,
		.pmu_type = pmu->type,
		.tsc_bit = term_bits(pmu, "tsc"),
		.noretcomp_bit = term_bits(pmu, "noretcomp"),
		.mtc_bit = term_bits(pmu, "mtc"),
		.mtc_period_bits = term_bits(pmu, "mtc_period"),
		.tsc_ctc_numerator = colon ? strtoull(ratio, NULL, 10) : 0,
		.tsc_ctc_denominator = colon ? strtoull(colon + 1, NULL, 10) : 0,
		.cyc_bit = term_bits(pmu, "cyc"),
		.max_nonturbo_ratio = pmu_number(pmu, "max_nonturbo_ratio", 10),
	};
}
