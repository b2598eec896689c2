/* A trace's events in perf's text or as JSON: a line each, and in text one for each frame. */
#pragma once

#include "analysis/payload.h"
#include "analysis/sighting.h"
#include "base/escape.h"
#include "syscalls/kernel_structs.h"
#include "view/output.h"
#include "view/repeats.h"

/* The lines of each frame that has been shown, by its place's number. All zeroes is none. */
struct frame_texts {
	struct buffer all;
	VECTOR(struct frame_text) by_place;
};

void frame_texts_cleanup(struct frame_texts *texts);

struct trace_style {
	bool absolute_time;
	bool comm;
	bool cpu;
	bool verbose;
	bool kernel_formats; /* tracepoints are printed by their own format strings */
	bool kernel_types;   /* and structures by the kernel's BTF */
	bool raw_samples;    /* a line before each call has its sample's fields */
	uint64_t string_limit;
	uint64_t probe_string_limit;
	uint64_t origin; /* the time that is shown as zero */

	struct places *places;
	struct frame_texts *frame_texts;
	struct repeats *repeats; /* or NULL */
	struct payload_plans *payloads;
	struct kernel_structs *kernel_structs; /* for kernel_types; or NULL */
};

void trace_text(struct output *output, const struct trace_style *style,
		const struct sighting *sighting);
void trace_json(struct output *output, const struct trace_style *style,
		const struct sighting *sighting);

/* For both: a tracepoint's payload by its format string, not yet escaped. */
static inline struct buffer trace_kernel_text(const struct trace_style *style,
					      const struct perf_record *sample)
{
	struct buffer text = { 0 };

	tracepoint_print(style->payloads->tracepoints, sample->event->attr.config,
			 sample->sample.raw, &text);
	return text;
}

/* Whether it has a payload, and there is a format to read that by. */
static inline bool trace_has_fields(const struct trace_style *style,
				    const struct perf_record *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	return attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW &&
	       payload_plan(style->payloads, attr->config);
}

static inline uint64_t trace_time(const struct trace_style *style, const struct record *record)
{
	return style->absolute_time ? record->time
				    : MAX(record->time, style->origin) - style->origin;
}

static inline struct bytes trace_comm(const struct record *record)
{
	return (struct bytes){ (const uint8_t *)record->comm, strnlen(record->comm, COMM_SIZE) };
}
