/*
 * The scheduler's tracepoints, read by the offsets that the recording's own formats give. Those
 * differ between kernels, and neither they nor the payloads are trusted.
 */
#pragma once

#include "events/tracepoint.h"

enum sched_point {
	SCHED_NONE, /* any other event, or one that lacks a field or skips some of its hits */
	SCHED_SWITCH,
	SCHED_WAKING,
	SCHED_WAKEUP,
	SCHED_WAKEUP_NEW,
	SCHED_MIGRATE,
	SCHED_RUNTIME,
	SCHED_POINTS,
};

enum {
	SCHED_NUMBERS = 4,
	SCHED_NAMES = 2
};

/* It borrows from the tracepoints. */
struct sched_format {
	enum sched_point point;
	struct {
		uint32_t offset;
		bool is_wide;
	} numbers[SCHED_NUMBERS]; /* those that it lacks are read from the start, and not used */
	size_t numbers_end;
	const struct payload_field *names[SCHED_NAMES];
	const struct manner *states;
};

struct sched_payload {
	union {
		uint64_t numbers[SCHED_NUMBERS];
		struct {
			uint64_t current; /* the thread that was on the CPU */
			uint64_t tid;	  /* the one that comes in, is woken, moves or has run */
			union {
				uint64_t state, cpu, runtime;
			};
			uint64_t new_cpu;
		};
	};
	union {
		struct bytes names[SCHED_NAMES];
		struct {
			struct bytes name, current_name; /* the second is a switch's alone */
		};
	};
};

/* `tracepoints` may be NULL. */
struct sched_format sched_format_of(struct tracepoints *tracepoints,
				    const struct perf_event *event);

/* Returns false if the payload does not fit the format. */
bool sched_payload_read(const struct sched_format *format, struct bytes raw,
			struct sched_payload *ret);

/* The letter that the recorded kernel has for the state in which a switch left a thread. */
char sched_state_letter(const struct sched_format *format, uint64_t state);
