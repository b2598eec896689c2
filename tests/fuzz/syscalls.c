/* The records of a trace, one after another, through the stream into text and JSON. */
#include "fuzz/fuzz.h"
#include "support/script.h"
#include "view/trace_view.h"

static void event_show(const struct event *event)
{
	static const uint64_t string_limits[] = { 32, 0, 1, 65536 };
	uint32_t bits = event->record->cpu;
	struct trace_style style = { bits & 4, bits & 8, bits & 16, bits & 32,
				     .string_limit = string_limits[bits % 4] };
	AUTO(output) struct output output = { 0 };
	struct buffer *out = &output.buffer;

	trace_text(&output, &style, &(struct sighting){ *event });
	text_check(buffer_bytes(out));
	assert(memchr(out->data, '\n', out->size) == out->data + out->size - 1);
	out->size = 0;
	trace_json(&output, &style, &(struct sighting){ *event });
	out->size--;
	json_check(out);
}

void fuzz_syscalls(const char *scratch, struct bytes input)
{
	AUTO(script) struct script script = { 0 };
	const struct event *event;

	/* Sizes are mended, as a source promises. Later kinds have no payload to decode. */
	for (struct cursor cursor = { input }; cursor.rest.size >= sizeof(struct record);) {
		size_t size =
			MAX(cursor_u32(&(struct cursor){ cursor.rest }), sizeof(struct record));
		struct bytes record = cursor_bytes(&cursor, MIN(size, cursor.rest.size) / 8 * 8);
		script_add(&script, record.data, record.size)->kind %= RECORD_TALLIES;
	}
	for (;;) {
		AUTO(error) struct error *error = script_try_next(&script, &event);
		if (error || !event)
			return;
		if (event->record->kind != RECORD_INPUTS)
			event_show(event);
	}
}
