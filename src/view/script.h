/* A recording's samples and other records, in the text of `perf script`. */
#pragma once

#include "binary/disassembler.h"
#include "events/tracepoint.h"
#include "hwtrace/traced.h"
#include "stack/levels.h"
#include "stack/source_text.h"
#include "view/output.h"
#include "view/script_fields.h"

struct script_style {
	struct field_choices fields;
	bool json;
	bool nanoseconds;
	bool inlines;
	bool aligns_modules; /* before a call's indent */
};

struct script_view {
	struct buffer *out;
	struct script_style style;
	const struct perf_events *events;
	struct places *places;
	struct tracepoints *tracepoints; /* or NULL */
	const char *arch;		 /* or NULL */
	struct source_texts *texts;
	struct machine *machine;
	struct walker *walker;

	size_t event_width, source_width, call_width;
	const struct perf_event *last_event;
	field_set last_fields;
	field_set shown;		   /* of any event */
	struct disassembler *disassembler; /* or NULL */
	struct buffer scratch;
};

/* Fails if a field was asked for that no event has. */
struct error *script_view_start(struct script_view *view) MUST_CHECK;
void script_view_cleanup(struct script_view *view);

struct script_sample {
	const struct perf_record *record;
	const char *comm;
	struct frame leaf;
	struct stack stack; /* if it is empty, the leaf is shown on the sample's own line */
	const struct traced *traced; /* or NULL */
};

void script_sample(struct script_view *view, const struct script_sample *sample);
void script_record(struct script_view *view, const struct perf_record *record, const char *comm);
void script_gap(struct script_view *view, const struct perf_record *record,
		const struct trace_gap *gap);

void script_json_sample(struct script_view *view, const struct script_sample *sample);
void script_json_record(struct script_view *view, const char *kind,
			const struct perf_record *record, const char *comm);
void script_json_gap(struct script_view *view, const struct perf_record *record,
		     const struct trace_gap *gap);
