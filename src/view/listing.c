#include "view/listing.h"

#include "view/json.h"
#include "view/text.h"

enum {
	NAME_END = 52,
	REMARK_INDENT = 7,
	LINE_WIDTH = 80,
};

static const char *const kind_labels[LISTED_KINDS] = {
	[LISTED_HARDWARE] = "Hardware event",
	[LISTED_SOFTWARE] = "Software event",
	[LISTED_TOOL] = "Tool event",
	[LISTED_CACHE] = "Hardware cache event",
	[LISTED_PMU] = "Kernel PMU event",
	[LISTED_VENDOR] = "Vendor event",
	[LISTED_RAW] = "Raw hardware event descriptor",
	[LISTED_BREAKPOINT] = "Hardware breakpoint",
	[LISTED_TRACEPOINT] = "Tracepoint event",
};

/* In brackets, and folded between words. */
static void description_add(struct buffer *out, const char *text)
{
	size_t line = out->size;

	buffer_add_spaces(out, REMARK_INDENT);
	buffer_add_char(out, '[');
	for (bool is_first = true; *(text += strspn(text, " \t\n")); is_first = false) {
		size_t length = strcspn(text, " \t\n");
		if (!is_first && out->size - line + length + 2 > LINE_WIDTH) {
			buffer_add_char(out, '\n');
			line = out->size;
			buffer_add_spaces(out, REMARK_INDENT);
		}
		buffer_add_spaces(out, !is_first);
		escape_message(out, (struct bytes){ (const uint8_t *)text, length });
		text += length;
	}
	buffer_add_string(out, "]\n");
}

static void details_add(struct buffer *out, const struct listed_event *event)
{
	buffer_add_spaces(out, REMARK_INDENT + 1);
	escape_message(out, bytes_of(event->encoding));
	if (event->scale_unit) {
		buffer_add_string(out, ", each count is ");
		escape_message(out, bytes_of(event->scale_unit));
	}
	buffer_add_char(out, '\n');
}

void listing_text(struct buffer *out, const listing *events, struct listing_style style)
{
	VECTOR_EACH(event, events) {
		const char *description = style.long_descriptions ? event->long_description : NULL;
		size_t line = out->size;

		buffer_add_spaces(out, 2);
		escape_message(out, bytes_of(event->name));
		if (event->alias)
			buffer_printf(out, " OR %s", event->alias);
		text_align_left(out, line, NAME_END);
		buffer_printf(out, " [%s]\n", kind_labels[event->kind]);
		if (!description && (style.descriptions || style.long_descriptions))
			description = event->description;
		if (description)
			description_add(out, description);
		if (style.details && event->encoding)
			details_add(out, event);
	}
}

void listing_json(struct buffer *out, const listing *events)
{
	buffer_add_char(out, '[');
	VECTOR_EACH(event, events) {
		const char *const members[][2] = {
			{ "EventName", event->name },
			{ "EventAlias", event->alias },
			{ "EventType", kind_labels[event->kind] },
			{ "Unit", event->pmu },
			{ "ScaleUnit", event->scale_unit },
			{ "BriefDescription", event->description },
			{ "PublicDescription", event->long_description },
			{ "Encoding", event->encoding },
		};

		buffer_add_string(out, event == events->items ? "\n" : ",\n");
		size_t start = out->size;
		for (size_t i = 0; i < COUNT_OF(members); i++)
			if (members[i][1])
				json_text(out, members[i][0], members[i][1]);
		if (event->is_form)
			json_literal(out, "Form", "true");
		json_enclose(out, start);
	}
	buffer_add_string(out, "\n]\n");
}

void listing_names(struct buffer *out, const listing *events)
{
	size_t count = 0;

	VECTOR_EACH(event, events) {
		if (event->is_form)
			continue;
		buffer_add_spaces(out, count++ > 0);
		escape_message(out, bytes_of(event->name));
	}
	if (count)
		buffer_add_char(out, '\n');
}
