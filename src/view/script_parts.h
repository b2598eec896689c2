/* For script*.c alone: what the text and the JSON of each group of fields share. */
#pragma once

#include "view/script.h"

field_set script_fields(struct script_view *view, const struct perf_event *event);
/* Puts a tracepoint's text in `scratch`, if the record has any. */
bool script_payload(struct script_view *view, const struct perf_record *record);

/* The levels of a stack that those fields call for. */
struct levels script_levels(const struct script_view *view, field_set fields, struct stack stack);

/* The frame of some other address in the sample's code. */
static inline struct frame script_frame(const struct script_view *view,
					const struct perf_record *record, uint64_t address)
{
	return walker_branch_end(view->walker, record, address);
}

/* As %16x. */
void script_address_add(struct buffer *out, uint64_t address);
/* As in "main+0x1c", or "[unknown]". */
void script_symbol_add(struct script_view *view, struct level level, bool with_offset);
void script_module_add(struct buffer *out, const struct place *place);
void script_frame_json(struct script_view *view, field_set fields, const char *key,
		       struct frame frame);

/* In script_branches.c. */
void script_branches_text(struct script_view *view, field_set fields,
			  const struct perf_record *record);
void script_branches_json(struct script_view *view, field_set fields,
			  const struct perf_record *record);

/* In script_memory.c. Text has the access before the place, and the pages after it. */
void script_access_text(struct script_view *view, field_set fields,
			const struct perf_record *record);
void script_pages_text(struct buffer *out, field_set fields, const struct sample *sample);
void script_memory_json(struct script_view *view, field_set fields,
			const struct perf_record *record);

/* In script_traced.c. */
void script_flags_text(struct buffer *out, const struct traced *traced);
void script_call_text(struct script_view *view, field_set fields,
		      const struct script_sample *sample);
void script_instruction_text(struct script_view *view, field_set fields,
			     const struct script_sample *sample);
void script_traced_json(struct script_view *view, field_set fields,
			const struct script_sample *sample);
