/* Samples of the tracepoints that tell of calls and signals, read by their formats. Untrusted. */
#pragma once

#include "abi/perf_record.h"
#include "abi/trace_record.h"
#include "events/tracepoint.h"

enum raw_kind {
	RAW_OTHER,
	RAW_ENTER,
	RAW_EXIT,
	RAW_SIGNAL,
	RAW_KINDS,
};

enum {
	RAW_FIELDS_MOST = 5
};

struct raw_formats {
	struct raw_format {
		const struct perf_event *event; /* or NULL */
		struct {
			uint16_t offset, size;
		} fields[RAW_FIELDS_MOST];
	} of[RAW_KINDS];
	enum syscall_abi native, compat;
};

/*
 * Finds them among the events: the perf back end's, or in a recording any. Returns false unless
 * there are both entries and exits. `tracepoints` and `arch` may be NULL.
 */
bool raw_formats_find(struct raw_formats *formats, const struct perf_events *events,
		      bool is_recording, struct tracepoints *tracepoints, const char *arch);

static inline enum raw_kind raw_kind_of(const struct raw_formats *formats,
					const struct perf_record *sample)
{
	enum raw_kind kind = RAW_KINDS - 1;

	while (kind && formats->of[kind].event != sample->event)
		kind--;
	return kind;
}

/* The values of its fields, in the order of the structs below. Returns false if it is too short. */
struct raw_values {
	union {
		struct {
			int64_t number, result;
		};
		struct {
			int64_t signal, error, code, handler, flags;
		};
		int64_t all[RAW_FIELDS_MOST];
	};
	uint64_t arguments[6];
};

bool raw_values_read(const struct raw_formats *formats, const struct perf_record *sample,
		     struct raw_values *ret);

/* At an entry. `is_narrow` says that the process is 32-bit, for want of registers. */
enum syscall_abi raw_entry_abi(const struct raw_formats *formats, const struct perf_record *sample,
			       const struct raw_values *values, bool is_narrow);
/* At an exit whose entry was not seen. */
enum syscall_abi raw_exit_abi(const struct raw_formats *formats, const struct perf_record *sample,
			      bool is_narrow);

/* Returns false if the sample lacks the registers that keep them until the exit. */
bool raw_arguments_find(const struct perf_record *sample, enum syscall_abi abi,
			uint64_t arguments[6]);

/* 0 if the sample has none. */
uint64_t raw_stack_pointer(const struct raw_formats *formats, const struct perf_record *sample);
