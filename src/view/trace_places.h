/* For the two forms of a trace: the places in code and in memory that an event has. */
#pragma once

#include "view/trace_view.h"

/* What follows "minfault". */
void fault_text(struct buffer *out, const struct trace_style *style, const struct sighting *fault);
/* Whole lines. */
void stack_text(struct buffer *out, const struct trace_style *style,
		const struct sighting *sighting);

/* Members of the event's object. */
void fault_json(struct buffer *out, const struct trace_style *style, const struct sighting *fault);
void stack_json(struct buffer *out, const struct trace_style *style,
		const struct sighting *sighting);
