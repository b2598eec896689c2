/*
 * A trace's records in perf.data, as docs/files.md describes them.
 *
 * A call is a sample of raw_syscalls:sys_enter and one of sys_exit, which perf understands. Its
 * whole record follows the fields of the second, as cargo. All other cargo has an event of its own.
 */
#pragma once

#include "abi/perf_event.h"

enum carrier {
	CARRIER_ENTER,
	CARRIER_EXIT,
	CARRIER_OTHER,
	CARRIER_COUNT,
};

/* The three have this plus their kind as config2, and the limit on strings as config1. */
#define CARRIER_MARK UINT64_C(0x534f4e4445545200) /* "SONDETR" */
#define CARRIER_NO_MEMORY UINT64_MAX		  /* in place of a limit */

struct raw_head {
	uint16_t type;
	uint8_t flags, preempt_count;
	uint32_t tid;
	int64_t number;
};

struct raw_enter {
	struct raw_head head;
	uint64_t arguments[6];
};

struct raw_exit {
	struct raw_head head;
	int64_t result;
};

/* CARRIER_COUNT for any other event. */
static inline enum carrier perf_event_carrier(const struct perf_event *event)
{
	return MIN(event->attr.config2 - CARRIER_MARK, (uint64_t)CARRIER_COUNT);
}

/* NULL unless `sonde trace record` made these events. */
static inline const struct perf_event *perf_events_carrier(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if (perf_event_carrier(*event) != CARRIER_COUNT)
			return *event;
	return NULL;
}
