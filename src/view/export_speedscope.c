/* speedscope's own JSON, with a sampled profile for each thread. */
#include <inttypes.h>

#include "analysis/lanes.h"
#include "view/export.h"
#include "view/json.h"

static void frame_add(struct buffer *out, const struct timeline_frame *frame)
{
	size_t start = out->size;

	json_label(out, "name", frame->label);
	if (frame->file || *frame->path)
		json_label(out, "file", frame->file ?: frame->path);
	json_enclose(out, start);
}

/* Each sample spells out its whole stack, so neighbours that have the same one are joined. */
static bool stretch_repeats(const struct lane *lane, const struct stretch *stretch)
{
	return stretch > lane->items && stretch[-1].sample->stack == stretch->sample->stack;
}

static struct error *samples_add(struct output *output, const struct timeline *timeline,
				 const struct lane *lane)
{
	AUTO(id_list) id_list frames = { 0 };
	struct buffer *out = &output->buffer;

	json_literal(out, "samples", "[");
	VECTOR_EACH(stretch, lane) {
		if (stretch_repeats(lane, stretch))
			continue;
		timeline_frames_of(timeline, stretch->sample->stack, &frames);
		buffer_add_string(out, stretch > lane->items ? ",[" : "[");
		for (size_t i = frames.count; i--;) {
			buffer_add_unsigned(out, frames.items[i]);
			buffer_add_string(out, i ? "," : "");
		}
		buffer_add_char(out, ']');
		TRY(output_relieve(output));
	}
	buffer_add_char(out, ']');
	return NULL;
}

static void weights_add(struct buffer *out, const struct lane *lane)
{
	uint64_t total = 0, written = 0;

	json_literal(out, "weights", "[");
	VECTOR_EACH(stretch, lane) {
		bool is_last = stretch + 1 == lane->items + lane->count;
		total += stretch->sample->weight;
		if (!is_last && stretch_repeats(lane, stretch + 1))
			continue;
		buffer_add_unsigned(out, total - written);
		buffer_add_string(out, is_last ? "" : ",");
		written = total;
	}
	buffer_add_char(out, ']');
	json_number(out, "startValue", 0);
	json_number(out, "endValue", total);
}

static size_t lane_busiest(const struct timeline *timeline, const struct lanes *lanes)
{
	size_t busiest = 0;

	for (size_t i = 0; i < timeline->threads.count; i++)
		if (lanes->by_thread[i].count > lanes->by_thread[busiest].count)
			busiest = i;
	return busiest;
}

struct error *export_speedscope(struct output *output, const struct export_input *export)
{
	const struct timeline *timeline = export->timeline;
	AUTO(lanes) struct lanes lanes = lanes_make(timeline);
	struct buffer *out = &output->buffer;

	buffer_add_string(out,
			  "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\"");
	json_word(out, "exporter", "sonde@" SONDE_VERSION);
	json_label(out, "name", export->title);
	json_number(out, "activeProfileIndex", lane_busiest(timeline, &lanes));
	json_literal(out, "shared", "{\"frames\":[");
	VECTOR_EACH(frame, &timeline->frames) {
		buffer_add_string(out, frame > timeline->frames.items ? ",\n" : "\n");
		frame_add(out, frame);
	}
	buffer_add_string(out, "]},\"profiles\":[");
	for (size_t i = 0; i < timeline->threads.count; i++) {
		const struct timeline_thread *thread = &timeline->threads.items[i];
		AUTO_FREE char *name = string_format("%s (%" PRIu32 ")", thread->name, thread->tid);
		buffer_add_string(out, i ? ",\n" : "\n");
		json_open(out, "sampled");
		json_label(out, "name", name);
		json_word(out, "unit", timeline->is_time ? "nanoseconds" : "none");
		TRY(samples_add(output, timeline, &lanes.by_thread[i]));
		weights_add(out, &lanes.by_thread[i]);
		buffer_add_char(out, '}');
	}
	buffer_add_string(out, "]}\n");
	return NULL;
}
