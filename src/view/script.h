/* A recording's samples and other records, in the text of `perf script`. */
#pragma once

#include "events/tracepoint.h"
#include "stack/levels.h"
#include "stack/source_text.h"
#include "view/output.h"

enum script_field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_TRACE,
	FIELD_ADDR,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_SRCLINE,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_SRCCODE,
	FIELD_COUNT,
};

extern const char *const script_field_names[FIELD_COUNT];

/* A bit for each field. What is in both is shown. */
struct field_choice {
	unsigned added, removed;
};

struct script_style {
	struct field_choice fields[PERF_TYPE_MAX]; /* by type of event; a PMU's own counts as raw */
	bool json;
	bool nanoseconds;
	bool inlines;
};

struct script_view {
	struct buffer *out;
	struct script_style style;
	const struct perf_events *events;
	struct places *places;
	struct tracepoints *tracepoints; /* or NULL */
	const char *arch;		 /* or NULL */
	struct source_texts *texts;

	size_t event_width;
	struct buffer scratch;
};

/* Fails if a field was asked for that no event has. */
struct error *script_view_start(struct script_view *view) MUST_CHECK;
void script_view_cleanup(struct script_view *view);

/* With an empty stack, the leaf is shown on the sample's own line. */
void script_sample(struct script_view *view, const struct perf_record *record, const char *comm,
		   struct frame leaf, struct stack stack);
void script_record(struct script_view *view, const struct perf_record *record, const char *comm);

void script_json_sample(struct script_view *view, const struct perf_record *record,
			const char *comm, struct frame leaf, struct stack stack);
void script_json_record(struct script_view *view, const char *kind,
			const struct perf_record *record, const char *comm);

/* For the two forms to share: the fields shown of an event, and a tracepoint's text in `scratch`.
 */
unsigned script_fields(const struct script_view *view, const struct perf_event_attr *attr);
bool script_payload(struct script_view *view, const struct perf_record *record);

/* The levels of a stack that those fields call for. */
struct levels script_levels(const struct script_view *view, unsigned fields, struct stack stack);
