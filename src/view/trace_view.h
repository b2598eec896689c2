/* A trace's events, as text in perf's layout or as JSON: a line each, and in text one for each
 * frame. */
#pragma once

#include "analysis/sighting.h"
#include "base/escape.h"
#include "events/tracepoint.h"
#include "view/output.h"

struct trace_style {
	bool absolute_time;
	bool comm;
	bool cpu;
	bool verbose;
	bool kernel_formats; /* tracepoints are printed by their own format strings */
	bool kernel_types;   /* and structures by the kernel's BTF */
	bool raw_samples;    /* a line before each call has its sample's fields */
	uint64_t string_limit;
	uint64_t origin; /* the time that is shown as zero */

	struct places *places;
	struct tracepoints *tracepoints; /* or NULL */
};

void trace_text(struct output *output, const struct trace_style *style,
		const struct sighting *sighting);
void trace_json(struct output *output, const struct trace_style *style,
		const struct sighting *sighting);

static inline uint64_t trace_time(const struct trace_style *style, const struct record *record)
{
	return style->absolute_time ? record->time
				    : MAX(record->time, style->origin) - style->origin;
}

static inline struct bytes trace_comm(const struct record *record)
{
	return (struct bytes){ (const uint8_t *)record->comm, strnlen(record->comm, COMM_SIZE) };
}
