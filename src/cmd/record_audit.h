/*
 * Samples that the kernel drops without a word. One whose event has a BPF program is dropped if
 * another task was preempted, on that CPU, in the middle of using a BPF map. Only the event's own
 * count shows it.
 */
#pragma once

#include "capture/sampling/sampler.h"

struct audited {
	const struct perf_event *event;
	uint64_t samples, period;
};

/* All zeroes audits nothing. */
struct audit {
	VECTOR(struct audited) events;
	uint64_t births; /* of threads */
};

/* For an event that has a BPF program. It is passed over if its count could not tell. */
void audit_add(struct audit *audit, const struct perf_event *event);
void audit_cleanup(struct audit *audit);

void audit_take(struct audit *audit, const struct perf_record *record);

/* Once the sampler has ended, and if no other loss explains a gap. */
void audit_tell(const struct audit *audit, const struct sampler *sampler);
