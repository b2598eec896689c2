#include "view/annotation.h"
#include "view/json.h"
#include "view/text.h"

static const char *const flows[] = {
	[FLOW_JUMP] = "jump",
	[FLOW_CALL] = "call",
	[FLOW_RETURN] = "return",
};

static void weight_members_add(struct buffer *out, struct weight weight)
{
	json_number(out, "samples", weight.samples);
	json_number(out, "period", weight.period);
}

static void weights_add(struct buffer *out, const struct annotation_view *view,
			const struct weight *weights)
{
	json_literal(out, "events", "[");
	for (size_t i = 0; i < view->event_count; i++) {
		buffer_add_string(out, i ? "," : "");

		size_t start = out->size, event = view->events[i]->index;
		if (!weights)
			json_text(out, "name", view->events[i]->name);
		weight_members_add(out, weights ? weights[event] : heat_total(view->heat, event));
		json_enclose(out, start);
	}
	buffer_add_string(out, "]}\n");
}

void annotation_json_start(struct output *output, const struct annotation_view *view)
{
	json_open(&output->buffer, "annotate");
	weights_add(&output->buffer, view, NULL);
}

static void function_add(struct buffer *out, const struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;

	json_open(out, "function");
	json_text(out, "symbol", annotation->name);
	json_text(out, "dso", annotation->module->path);
	json_address(out, "address", annotation->start);
	json_number(out, "size", annotation->size);
	if (annotation->fault)
		json_text(out, "fault", annotation->fault->message);
	weights_add(out, view, annotation->totals);
}

static void location_add(struct buffer *out, const struct annotated_line *line)
{
	json_text(out, "file", line->file);
	json_number(out, "line", line->number);
}

static void line_add(struct buffer *out, const struct annotation_view *view,
		     const struct annotated_line *line)
{
	json_open(out, "line");
	location_add(out, line);
	json_text(out, "code", line->text);
	if (line->doubt)
		json_text(out, "doubt", line->doubt);
	weights_add(out, view, line->weights);
}

static void target_add(struct buffer *out, const struct annotated *annotated)
{
	json_key(out, "target");

	size_t start = out->size;
	json_address(out, "address", annotated->instruction.target);
	json_text(out, "symbol", annotated->target_name);
	if (annotated->target_name)
		json_number(out, "displacement", annotated->target_displacement);
	if (annotated->is_through_slot)
		json_literal(out, "slot", "true");
	json_enclose(out, start);
}

static void instruction_add(struct buffer *out, const struct annotation_view *view,
			    const struct annotated *annotated)
{
	const struct instruction *instruction = &annotated->instruction;

	json_open(out, "instruction");
	json_address(out, "address", instruction->address);
	json_literal(out, "bytes", "\"");
	text_add_bytes(out, (struct bytes){ instruction->bytes, instruction->size }, "");
	buffer_add_char(out, '"');
	json_text(out, "text", instruction->size ? instruction->text : NULL);
	if (instruction->flow)
		json_word(out, "flow", flows[instruction->flow]);
	if (instruction->reference)
		target_add(out, annotated);
	if (annotated->line)
		location_add(out, annotated->line);
	if (annotated->inlined)
		json_text(out, "inlined", annotated->inlined);
	weights_add(out, view, annotated->weights);
}

struct error *annotation_json(struct output *output, const struct annotation_view *view)
{
	function_add(&output->buffer, view);
	VECTOR_EACH(line, &view->annotation->lines)
		line_add(&output->buffer, view, *line);
	VECTOR_EACH(annotated, &view->annotation->instructions) {
		instruction_add(&output->buffer, view, annotated);
		TRY(output_relieve(output));
	}
	return NULL;
}
