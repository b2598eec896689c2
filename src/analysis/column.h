/*
 * The columns of a report. A key tells rows apart, and comes from a sample or from a site of its
 * stack. A measure is summed within a row.
 */
#pragma once

#include "analysis/site.h"
#include "events/tracepoint.h"

struct column;
struct observation;
struct profile;

/* What the rows are sums of. */
enum subject {
	SUBJECT_SAMPLES,
	SUBJECT_BRANCHES, /* each counts as a sample at its target, with a period of 1 */
	SUBJECT_ACCESSES, /* samples, each with its latency as its period */
};

/* What a key's cell holds, which decides how it is ordered and shown. */
enum column_type {
	COLUMN_MEASURE,
	COLUMN_TEXT,   /* an interned string, or NULL */
	COLUMN_FIELD,  /* likewise, but of a tracepoint */
	COLUMN_TASK,   /* a tid */
	COLUMN_SYMBOL, /* a site */
	COLUMN_CPU,
	COLUMN_TIME,
	COLUMN_NUMBER,
	COLUMN_TOTAL,	/* a number, which is shown as its sum over the row's samples */
	COLUMN_ADDRESS, /* an index into the profile's addresses */
};

/* All but the last are sums of periods. */
enum measure {
	MEASURE_SELF,
	MEASURE_CHILDREN, /* of every sample that has the row in its stack, once each */
	MEASURE_KERNEL,
	MEASURE_USER,
	MEASURE_SAMPLES,
	MEASURE_COUNT,
};

union cell {
	uint64_t number;
	const char *text;
};

struct named_address {
	uint64_t address;
	const char *name; /* interned, or NULL */
	uint64_t offset;  /* in what has that name */
	uint32_t process; /* 0 unless it tells rows apart */
	char mark;	  /* as in [k] */
};

struct column_kind {
	const char *name;
	const char *heading;
	enum column_type type;

	/* A key has one of these. */
	union cell (*of_sample)(struct profile *profile, const struct column *column,
				const struct observation *sample);
	union cell (*of_site)(struct profile *profile, uint32_t site);
	enum grain grain;
	uint64_t sample_type;	   /* what the samples must hold, */
	const char *record_option; /* and how to make them */
	const char *absent;	   /* what stands for NULL, or for a number that is 0 */
	bool ragged;		   /* it is not padded at the end of a line */
	bool needs_recording, needs_branches;
	bool is_data; /* its addresses show their offset even if that is 0 */
	uint8_t least_width;

	enum measure measure;
	bool is_share; /* of the event's whole period */
	const char *alias;
};

struct column {
	const struct column_kind *kind;
	size_t slot; /* of a key: its cell in a row */

	/* Of a tracepoint's field. */
	const struct perf_event *event;
	struct tracepoint_field field;
};

/* In the order in which abbreviations are tried; NULL past the last. */
const struct column_kind *column_kind_at(size_t index);
extern const struct column_kind column_kind_field;

/* A tracepoint's field is a column of that event alone. */
static inline bool column_applies(const struct column *column, const struct perf_event *event)
{
	return !column->event || column->event == event;
}
