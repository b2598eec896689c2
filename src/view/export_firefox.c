/*
 * The Firefox Profiler's processed format, at version 47, which the viewer upgrades as it loads.
 * Each thread has tables of its own, and a table is an object with an array for each column.
 */
#include <inttypes.h>

#include "analysis/lanes.h"
#include "view/export.h"
#include "view/json.h"
#include "view/text.h"

#define MILLISECOND_PLACES 6

/* The viewer needs a grey one, for what has no other. */
static const struct {
	const char *name, *colour;
} categories[] = {
	[FRAME_NATIVE] = { "Native", "yellow" }, [FRAME_KERNEL] = { "Kernel", "orange" },
	[FRAME_JIT] = { "JIT", "green" },	 [FRAME_PYTHON] = { "Python", "purple" },
	[FRAME_WAIT] = { "Waiting", "blue" },	 [FRAME_CUT] = { "Other", "grey" },
};

/* The rows that a thread uses, of one of the timeline's tables. */
struct subset {
	id_list rows;
	id_list positions; /* by row: its place in `rows` plus one, or 0 */
};

struct writer {
	struct buffer *out;
	const struct timeline *timeline;
	uint64_t origin;
	struct subset stacks, frames;
	struct tuples strings, resources;
	VECTOR(const char *) texts; /* the strings, by index */
	id_list climbed;
	struct map tids; /* those written */
};

static void writer_cleanup(struct writer *writer)
{
	id_list_cleanup(&writer->stacks.rows);
	id_list_cleanup(&writer->stacks.positions);
	id_list_cleanup(&writer->frames.rows);
	id_list_cleanup(&writer->frames.positions);
	id_list_cleanup(&writer->climbed);
	map_cleanup(&writer->tids);
	free(writer->texts.items);
}

static void subset_add(struct subset *subset, uint32_t row)
{
	uint32_t *position = id_list_at(&subset->positions, row);

	if (!*position) {
		*VECTOR_ADD(&subset->rows) = row;
		*position = subset->rows.count;
	}
}

static void subset_clear(struct subset *subset)
{
	while (subset->rows.count)
		subset->positions.items[subset->rows.items[--subset->rows.count]] = 0;
}

static int64_t subset_index(struct subset *subset, uint32_t row)
{
	return (int64_t)*id_list_at(&subset->positions, row) - 1;
}

/* A stack's parent must come before it. */
static void stack_include(struct writer *writer, uint32_t stack)
{
	const struct timeline_stack *stacks = writer->timeline->stacks.items;

	for (; stack && subset_index(&writer->stacks, stack) < 0; stack = stacks[stack].parent)
		*VECTOR_ADD(&writer->climbed) = stack;
	while (writer->climbed.count) {
		stack = writer->climbed.items[--writer->climbed.count];
		subset_add(&writer->stacks, stack);
		subset_add(&writer->frames, stacks[stack].frame);
	}
}

static int64_t string_index(struct writer *writer, const char *text)
{
	if (!text)
		return -1;

	uint32_t index = tuples_intern(&writer->strings, &(uint64_t){ (uintptr_t)text });
	if (index == writer->texts.count)
		*VECTOR_ADD(&writer->texts) = text;
	return index;
}

static int64_t resource_index(struct writer *writer, const char *module)
{
	return *module ? (int64_t)tuples_intern(&writer->resources,
						&(uint64_t){ string_index(writer, module) })
		       : -1;
}

static void index_add(struct buffer *out, int64_t index)
{
	if (index < 0)
		buffer_add_string(out, "null");
	else
		buffer_add_unsigned(out, index);
}

/* A column, whose `cell` is a statement that adds the one in `row`. */
#define COLUMN(out, key, count, cell)                           \
	do {                                                    \
		json_literal(out, key, "[");                    \
		for (size_t row = 0; row < (count); row++) {    \
			buffer_add_string(out, row ? "," : ""); \
			cell;                                   \
		}                                               \
		buffer_add_char(out, ']');                      \
	} while (0)

/* The columns for which sonde has nothing, but which must be there. */
static void blanks_add(struct buffer *out, size_t count, const char *blank, const char *const *keys)
{
	for (; *keys; keys++)
		COLUMN(out, *keys, count, buffer_add_string(out, blank));
}

#define KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static void table_open(struct buffer *out, const char *key, size_t count)
{
	json_literal(out, key, "{\"length\":");
	buffer_add_unsigned(out, count);
}

static uint64_t sample_cpu_time(const struct timeline_sample *sample)
{
	return sample->activity == ACTIVITY_RUNNING || sample->activity == ACTIVITY_UNSAMPLED
		       ? sample->weight
		       : 0;
}

static void samples_add(struct writer *writer, const struct lane *lane)
{
	bool is_time = writer->timeline->is_time;
	const struct stretch *all = lane->items;
	struct buffer *out = writer->out;

	table_open(out, "samples", lane->count);
	json_word(out, "weightType", is_time ? "tracing-ms" : "samples");
	COLUMN(out, "stack", lane->count,
	       index_add(out, subset_index(&writer->stacks, all[row].sample->stack)));
	COLUMN(out, "time", lane->count,
	       buffer_add_decimal(out, all[row].start - writer->origin, MILLISECOND_PLACES));
	COLUMN(out, "weight", lane->count,
	       buffer_add_decimal(out, all[row].sample->weight, is_time ? MILLISECOND_PLACES : 0));
	/* What was used since the sample before. It is the height of a thread's graph. */
	if (is_time)
		COLUMN(out, "threadCPUDelta", lane->count,
		       buffer_add_unsigned(out, row ? sample_cpu_time(all[row - 1].sample) : 0));
	buffer_add_char(out, '}');
}

static const struct timeline_stack *stack_at(const struct writer *writer, size_t row)
{
	return &writer->timeline->stacks.items[writer->stacks.rows.items[row]];
}

static void stacks_add(struct writer *writer)
{
	const struct timeline_frame *frames = writer->timeline->frames.items;
	size_t count = writer->stacks.rows.count;
	struct buffer *out = writer->out;

	table_open(out, "stackTable", count);
	COLUMN(out, "prefix", count,
	       index_add(out, subset_index(&writer->stacks, stack_at(writer, row)->parent)));
	COLUMN(out, "frame", count,
	       index_add(out, subset_index(&writer->frames, stack_at(writer, row)->frame)));
	COLUMN(out, "category", count, index_add(out, frames[stack_at(writer, row)->frame].kind));
	blanks_add(out, count, "0", KEYS("subcategory"));
	buffer_add_char(out, '}');
}

static const struct timeline_frame *frame_at(const struct writer *writer, size_t row)
{
	return &writer->timeline->frames.items[writer->frames.rows.items[row]];
}

static void frames_add(struct writer *writer)
{
	size_t count = writer->frames.rows.count;
	struct buffer *out = writer->out;

	table_open(out, "frameTable", count);
	COLUMN(out, "func", count, buffer_add_unsigned(out, row));
	COLUMN(out, "category", count, index_add(out, frame_at(writer, row)->kind));
	blanks_add(out, count, "-1", KEYS("address"));
	blanks_add(out, count, "0", KEYS("subcategory", "inlineDepth", "innerWindowID"));
	blanks_add(out, count, "null", KEYS("nativeSymbol", "implementation", "line", "column"));
	buffer_add_char(out, '}');
}

static void functions_add(struct writer *writer)
{
	size_t count = writer->frames.rows.count;
	struct buffer *out = writer->out;

	table_open(out, "funcTable", count);
	COLUMN(out, "name", count,
	       index_add(out, string_index(writer, frame_at(writer, row)->label)));
	COLUMN(out, "fileName", count,
	       index_add(out, string_index(writer, frame_at(writer, row)->file)));
	COLUMN(out, "resource", count,
	       buffer_add_signed(out, resource_index(writer, frame_at(writer, row)->module)));
	blanks_add(out, count, "false", KEYS("isJS", "relevantForJS"));
	blanks_add(out, count, "null", KEYS("lineNumber", "columnNumber"));
	buffer_add_char(out, '}');
}

static void resources_add(struct writer *writer)
{
	size_t count = writer->resources.count;
	struct buffer *out = writer->out;

	table_open(out, "resourceTable", count);
	COLUMN(out, "name", count, buffer_add_unsigned(out, *tuples_get(&writer->resources, row)));
	blanks_add(out, count, "0", KEYS("type"));
	blanks_add(out, count, "null", KEYS("lib", "host"));
	buffer_add_char(out, '}');
}

static void tables_add(struct writer *writer, const struct lane *lane)
{
	struct buffer *out = writer->out;

	writer->strings = writer->resources = (struct tuples){ .width = 1 };
	VECTOR_EACH(stretch, lane)
		stack_include(writer, stretch->sample->stack);
	samples_add(writer, lane);
	stacks_add(writer);
	frames_add(writer);
	functions_add(writer);
	resources_add(writer);
	table_open(out, "markers", 0);
	blanks_add(out, 0, "", KEYS("name", "startTime", "endTime", "phase", "category", "data"));
	buffer_add_char(out, '}');
	table_open(out, "nativeSymbols", 0);
	blanks_add(out, 0, "", KEYS("libIndex", "address", "name", "functionSize"));
	buffer_add_char(out, '}');
	COLUMN(out, "stringArray", writer->texts.count,
	       escape_json_visible(out, bytes_of(writer->texts.items[row])));
	subset_clear(&writer->stacks);
	subset_clear(&writer->frames);
	writer->texts.count = 0;
	tuples_cleanup(&writer->strings);
	tuples_cleanup(&writer->resources);
}

static void thread_add(struct writer *writer, const struct timeline_thread *thread,
		       const struct lane *lane)
{
	struct buffer *out = writer->out;

	buffer_printf(out, "{\"pid\":\"%" PRIu32 "\"", thread->pid);
	buffer_printf(out, ",\"tid\":\"%" PRIu32, thread->tid);
	/* The viewer wants ids that never recur. */
	if (map_put(&writer->tids, thread->tid, writer))
		buffer_printf(out, ".%td", thread - writer->timeline->threads.items);
	buffer_add_char(out, '"');
	json_label(out, "name", thread->name);
	json_flag(out, "isMainThread", thread->tid == thread->pid);
	if (thread->tid == thread->pid)
		json_label(out, "processName", thread->name);
	json_word(out, "processType", "default");
	json_number(out, "processStartupTime", 0);
	json_literal(out, "processShutdownTime", "null");
	json_number(out, "registerTime", 0);
	json_literal(out, "unregisterTime", "null");
	json_literal(out, "pausedRanges", "[]");
	tables_add(writer, lane);
	buffer_add_char(out, '}');
}

static void meta_add(struct writer *writer, const struct export_input *export)
{
	const struct timeline *timeline = writer->timeline;
	struct buffer *out = writer->out;

	buffer_add_string(out, "{\"meta\":{\"preprocessedProfileVersion\":47,\"version\":27");
	json_label(out, "product", export->title);
	json_word(out, "importedFrom", "sonde " SONDE_VERSION);
	json_key(out, "interval");
	buffer_add_decimal(out, attr_interval(&timeline->event->attr) ?: MILLISECOND,
			   MILLISECOND_PLACES);
	json_number(out, "startTime", 0);
	json_number(out, "profilingStartTime", 0);
	json_key(out, "profilingEndTime");
	buffer_add_decimal(out, timeline->end - writer->origin, MILLISECOND_PLACES);
	json_number(out, "processType", 0);
	json_number(out, "stackwalk", 1);
	json_literal(out, "symbolicated", "true");
	json_literal(out, "usesOnlyOneStackType", "true");
	if (timeline->is_time)
		json_literal(out, "sampleUnits",
			     "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	json_literal(out, "markerSchema", "[]");
	COLUMN(out, "categories", COUNT_OF(categories),
	       buffer_printf(out,
			     "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			     categories[row].name, categories[row].colour));
	json_literal(out, "extra", "[{\"label\":\"sonde\",\"entries\":[");
	buffer_add_string(out, "{\"label\":\"Event\",\"format\":\"string\"");
	json_label(out, "value", timeline->event->name);
	for (struct bytes notes = export->notes; notes.size;) {
		buffer_add_string(out, "},{\"label\":\"Note\",\"format\":\"string\",\"value\":");
		escape_json(out, text_next_note(&notes));
	}
	buffer_add_string(out, "}]}]}");
}

struct error *export_firefox(struct output *output, const struct export_input *export)
{
	const struct timeline *timeline = export->timeline;
	AUTO(lanes) struct lanes lanes = lanes_make(timeline);
	AUTO(writer) struct writer writer = { &output->buffer, timeline, timeline->start };

	for (size_t i = 0; i < timeline->threads.count; i++)
		if (lanes.by_thread[i].count)
			writer.origin = MIN(writer.origin, lanes.by_thread[i].items->start);
	meta_add(&writer, export);
	json_literal(writer.out, "libs", "[]");
	json_literal(writer.out, "threads", "[");
	for (size_t i = 0; i < timeline->threads.count; i++) {
		buffer_add_string(writer.out, i ? ",\n" : "\n");
		thread_add(&writer, &timeline->threads.items[i], &lanes.by_thread[i]);
		TRY(output_relieve(output));
	}
	buffer_add_string(writer.out, "]}\n");
	return NULL;
}
