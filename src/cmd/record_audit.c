#include "cmd/record_audit.h"

#include <sys/sysinfo.h>

#include "abi/wall_time.h"
#include "analysis/histogram.h"
#include "cli/report.h"
#include "host/system.h"

#define LEAST_SHARE 10 /* percent: a busy hypervisor can take nearly as much from a clock */

/* A clock also counts what it is told not to sample, and a software rate is only guessed at. */
static bool count_is_sum_of_periods(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->write_backward || attr->read_format & PERF_FORMAT_GROUP ||
	    event->terms.max_events)
		return false;
	if (attr_is_clock(attr))
		return !attr->exclude_user && !attr->exclude_kernel && !attr->exclude_idle;
	return !attr->freq || attr->type == PERF_TYPE_HARDWARE;
}

void audit_add(struct audit *audit, const struct perf_event *event)
{
	if (count_is_sum_of_periods(event) && system_kernel_preempts(""))
		*VECTOR_ADD(&audit->events) = (struct audited){ event };
}

void audit_cleanup(struct audit *audit)
{
	free(audit->events.items);
}

void audit_take(struct audit *audit, const struct perf_record *record)
{
	audit->births += record->header->type == PERF_RECORD_FORK;
	VECTOR_EACH(audited, &audit->events) {
		if (record->header->type != PERF_RECORD_SAMPLE || record->event != audited->event)
			continue;
		audited->samples++;
		audited->period += record->sample.period;
	}
}

void audit_tell(const struct audit *audit, const struct sampler *sampler)
{
	VECTOR_EACH(audited, &audit->events) {
		uint64_t count = sampler_count(sampler, audited->event);
		/* On each CPU, a thread leaves a part of a period behind. */
		uint64_t remainders = (audit->births + 1) * get_nprocs() *
				      (audited->period / MAX(audited->samples, 1));
		uint64_t gap = count - MIN(count, audited->period + remainders);

		if (audited->samples && percent_of(gap, count) >= LEAST_SHARE)
			report_note("%.0f%% of %s has no samples: %sthe kernel dropped them while "
				    "a user "
				    "of BPF maps was preempted, which --call-graph dwarf avoids",
				    percent_of(count - audited->period, count),
				    audited->event->name,
				    attr_is_clock(&audited->event->attr)
					    ? "either the timer came late, as on a stolen CPU, or "
					    : "");
	}
}
