/* How an Intel PT trace lies in perf.data, and what a decoder must be told of the CPU that made it.
 */
#pragma once

#include "abi/perf_record.h"

enum {
	AUXTRACE_INTEL_PT = 1,
};

/* Which records say what thread a CPU runs. */
enum intel_pt_switches {
	INTEL_PT_SWITCHES_NONE,
	INTEL_PT_SWITCHES_TRACEPOINT, /* samples of sched:sched_switch */
	INTEL_PT_SWITCHES_OF_THREADS, /* SWITCH */
	INTEL_PT_SWITCHES_OF_CPUS,    /* SWITCH_CPU_WIDE */
};

/*
 * An AUXTRACE_INFO record. Older ones end early, from after `is_per_cpu` on. The filter's text
 * follows, with a NUL and padded to whole words, unless it is empty. Newer ones then have a word
 * that says whether the CPU can trace events.
 */
struct intel_pt_info {
	struct perf_event_header header;
	uint32_t kind, reserved;
	uint64_t pmu_type;
	uint64_t time_shift, time_multiplier, time_zero; /* from the TSC to the records' times */
	uint64_t has_time_zero;
	uint64_t tsc_bit, noretcomp_bit; /* masks in the event's config, like the other bits */
	uint64_t switches;
	uint64_t is_snapshot, is_per_cpu;
	uint64_t mtc_bit, mtc_period_bits;
	uint64_t tsc_ctc_numerator, tsc_ctc_denominator;
	uint64_t cyc_bit;
	uint64_t max_nonturbo_ratio;
	uint64_t filter_length; /* without the NUL */
};

/* An AUXTRACE record, of any kind of trace. `size` bytes follow, which its header does not count.
 */
struct auxtrace_record {
	struct perf_event_header header;
	uint64_t size;	    /* padded with zeroes to whole words */
	uint64_t offset;    /* among all the bytes that its buffer was ever given */
	uint64_t reference; /* the TSC when it was read, of which a trace has only 56 bits */
	uint32_t buffer;
	uint32_t tid, cpu; /* each -1 if the buffer is not one's alone */
	uint32_t reserved;
};

/* Of any record that can be trusted, with the trace that may follow it. */
static inline size_t auxtrace_whole_size(const struct perf_event_header *record)
{
	return record->size + (record->type == PERF_TYPE_AUXTRACE
				       ? ((const struct auxtrace_record *)record)->size
				       : 0);
}

struct time_conversion_record {
	struct perf_event_header header;
	uint64_t shift, multiplier, zero;
	/* From Linux 5.10. */
	uint64_t cycles, mask;
	uint8_t has_zero, is_short, reserved[6];
};

/* An ID_INDEX record is a header, a count and these. */
struct id_index_entry {
	uint64_t id, buffer, cpu, tid;
};
