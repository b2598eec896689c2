/*
 * Trace Event JSON, as Perfetto opens it. The format has no samples, so a frame is a slice that
 * lasts for as long as neighbouring samples have it.
 */
#include "analysis/lanes.h"
#include "view/call_slices.h"
#include "view/export.h"
#include "view/text.h"
#include "view/trace_event.h"

/* Slices on a track must nest, which a thread's calls and its frames would not. */
#define BESIDE_CALLS 1000000000
#define BESIDE_BOTH 2000000000

struct chart {
	struct buffer *out;
	const struct timeline *timeline;
	struct track track;
	uint32_t stack; /* whose slices are open */
	id_list *frames;
};

/* The format lets an end go without its name, but some of its readers do not. */
static void edge_add(struct chart *chart, const char *phase, uint32_t frame, uint64_t time)
{
	const struct timeline_frame *shown = &chart->timeline->frames.items[frame];

	trace_event_open(chart->out, phase, chart->track, time);
	json_label(chart->out, "name", shown->label);
	if (*shown->module)
		json_label(chart->out, "cat", shown->module);
	buffer_add_char(chart->out, '}');
}

/* A parent has a smaller number than its child, so the larger of two is not in the other. */
static void chart_move(struct chart *chart, uint32_t stack, uint64_t time)
{
	const struct timeline_stack *stacks = chart->timeline->stacks.items;

	chart->frames->count = 0;
	for (uint32_t from = chart->stack, to = stack; from != to;) {
		if (from > to) {
			edge_add(chart, "E", stacks[from].frame, time);
			from = stacks[from].parent;
		} else {
			*VECTOR_ADD(chart->frames) = stacks[to].frame;
			to = stacks[to].parent;
		}
	}
	for (size_t i = chart->frames->count; i--;)
		edge_add(chart, "B", chart->frames->items[i], time);
	chart->stack = stack;
}

static void instant_add(struct chart *chart, const struct timeline_sample *sample)
{
	const struct timeline *timeline = chart->timeline;
	struct buffer *out = chart->out;

	trace_event_open(out, "i", chart->track, sample->time);
	json_word(out, "s", "t");
	json_label(out, "name", timeline->event->name);
	json_literal(out, "args", "{\"stack\":[");
	timeline_frames_of(timeline, sample->stack, chart->frames);
	for (size_t i = chart->frames->count; i--;) {
		escape_json_visible(
			out, bytes_of(timeline->frames.items[chart->frames->items[i]].label));
		buffer_add_string(out, i ? "," : "");
	}
	buffer_add_char(out, ']');
	json_number(out, "period", sample->weight);
	buffer_add_string(out, "}}");
}

static struct error *lane_add(struct output *output, const struct timeline *timeline,
			      struct track track, const struct lane *lane)
{
	AUTO(id_list) id_list frames = { 0 };
	struct chart chart = { &output->buffer, timeline, track, .frames = &frames };
	bool keeps_time = timeline->is_time || attr_interval(&timeline->event->attr);

	VECTOR_EACH(stretch, lane) {
		TRY(output_relieve(output));
		if (!keeps_time) {
			instant_add(&chart, stretch->sample);
			continue;
		}
		chart_move(&chart, stretch->sample->stack, stretch->start);
		if (stretch + 1 == lane->items + lane->count || stretch[1].start > stretch->end)
			chart_move(&chart, 0, stretch->end);
	}
	return NULL;
}

static void pause_add(struct chart *chart, const char *phase, uint64_t time)
{
	trace_event_open(chart->out, phase, chart->track, time);
	json_word(chart->out, "name", "[not traced]");
	buffer_add_char(chart->out, '}');
}

static void gap_add(struct chart *chart, enum trace_gap_code code, uint64_t time)
{
	struct buffer *out = chart->out;

	trace_event_open(out, "i", chart->track, time);
	json_word(out, "s", "t");
	json_word(out, "name", "[gap]");
	json_literal(out, "args", "{\"reason\":");
	escape_json(out, bytes_of(trace_gap_reason(code) ?: "unknown"));
	buffer_add_string(out, "}}");
}

static struct error *edges_add(struct output *output, const struct timeline *timeline,
			       struct track track, const struct span_thread *thread)
{
	struct chart chart = { &output->buffer, timeline, track };

	VECTOR_EACH(edge, &thread->edges) {
		TRY(output_relieve(output));
		if (edge->kind == EDGE_ENTER || edge->kind == EDGE_LEAVE)
			edge_add(&chart, edge->kind == EDGE_ENTER ? "B" : "E", edge->what,
				 edge->time);
		else if (edge->kind == EDGE_GAP)
			gap_add(&chart, edge->what, edge->time);
		else
			pause_add(&chart, edge->kind == EDGE_PAUSE ? "B" : "E", edge->time);
	}
	return NULL;
}

/* A track that lies `beside` the thread's own says what it holds. */
static struct track track_name(struct buffer *out, const struct timeline_thread *thread,
			       uint32_t beside, const char *holding)
{
	struct track track = { thread->pid, thread->track + beside };
	AUTO_FREE char *name = string_format("%s%s", thread->name, beside ? holding : "");

	trace_event_name(out, "thread_name", track, bytes_of(name));
	if (thread->tid == thread->pid)
		trace_event_name(out, "process_name", track, bytes_of(thread->name));
	return track;
}

/* 0 stands for none. */
static uint64_t earlier(uint64_t a, uint64_t b)
{
	return MIN(a ?: b, b ?: a);
}

static uint64_t start_of(const struct export_input *export)
{
	uint64_t start = earlier(export->timeline->start, export->calls ? export->calls->start : 0);

	VECTOR_EACH(thread, &export->nesting->threads)
		start = earlier(start, (*thread)->identity.start);
	return start;
}

/* An instant for all tracks, which is where a viewer can show the notes. */
static void opening_add(struct buffer *out, const struct export_input *export)
{
	buffer_add_string(out, "{\"traceEvents\":[\n{\"ts\":");
	buffer_add_decimal(out, start_of(export), MICROSECOND_PLACES);
	buffer_add_string(out, ",\"ph\":\"I\",\"s\":\"g\",\"pid\":0,\"tid\":0");
	json_label(out, "name", export->title);
	json_literal(out, "args", "{\"notes\":[");
	for (struct bytes notes = export->notes; notes.size;) {
		escape_json(out, text_next_note(&notes));
		buffer_add_string(out, notes.size ? "," : "");
	}
	buffer_add_string(out, "]}}");
}

static struct error *slices_write(struct output *output, struct bytes text)
{
	struct buffer borrowed = { (char *)text.data, text.size };

	TRY(output_flush(output));
	return buffer_write(&borrowed, output->fd, output->name);
}

struct error *export_timeline(struct output *output, const struct export_input *export)
{
	const struct timeline *timeline = export->timeline;
	AUTO(lanes) struct lanes lanes = lanes_make(timeline);
	bool is_shared = export->calls || export->nesting->threads.count;

	opening_add(&output->buffer, export);
	if (export->calls)
		TRY(slices_write(output, buffer_bytes(&export->calls->text.buffer)));
	TRY(slices_write(output, export->cpus));
	VECTOR_EACH(thread, &export->nesting->threads) {
		struct track track = track_name(&output->buffer, &(*thread)->identity,
						export->calls ? BESIDE_BOTH : 0, " (functions)");
		TRY(edges_add(output, timeline, track, *thread));
	}
	for (size_t i = 0; i < timeline->threads.count; i++) {
		struct track track = track_name(&output->buffer, &timeline->threads.items[i],
						is_shared ? BESIDE_CALLS : 0, " (samples)");
		TRY(lane_add(output, timeline, track, &lanes.by_thread[i]));
	}
	buffer_add_string(&output->buffer, "\n]}\n");
	return NULL;
}
