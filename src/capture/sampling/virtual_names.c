#include "capture/sampling/virtual_names.h"

#include "capture/sampling/census.h"

#define TEXT_MOST 4096

static void text_add(struct buffer *out, const char *text)
{
	buffer_printf(out, "%.*s%s", TEXT_MOST, text, strlen(text) > TEXT_MOST ? "..." : "");
	buffer_add_char(out, '\0');
}

static void frame_announce(struct virtual_names *names, uint64_t start,
			   const struct virtual_frame *frame)
{
	const uint32_t extent[] = { VIRTUAL_STEP, PERF_RECORD_KSYMBOL_TYPE_UNKNOWN };
	const uint32_t tail[] = { frame->line, frame->kind };
	AUTO(buffer) struct buffer body = { 0 };

	buffer_add(&body, &start, sizeof start);
	buffer_add(&body, extent, sizeof extent);
	text_add(&body, frame->name);
	text_add(&body, frame->file);
	buffer_add(&body, tail, sizeof tail);
	while (body.size % 8)
		buffer_add_char(&body, '\0');
	census_add(&(struct census){ &names->records, &names->tracker },
		   (struct perf_event_header){ PERF_RECORD_KSYMBOL }, buffer_bytes(&body), NULL);
}

uint64_t virtual_names_address(struct virtual_names *names, const struct virtual_frame *frame)
{
	AUTO_FREE char *text = string_format("%u %u %zu %s%s", frame->kind, frame->line,
					     strlen(frame->name), frame->name, frame->file);
	uint64_t key = (uintptr_t)strings_intern(&names->keys, text, strlen(text));
	uint64_t *start = map_get(&names->numbers, key);

	if (!start) {
		start = NEW(uint64_t);
		*start = VIRTUAL_FIRST + VIRTUAL_STEP * names->numbers.count;
		map_put(&names->numbers, key, start);
		frame_announce(names, *start, frame);
	}
	/* From the middle, since some readers take one off an address that may be a return's. */
	return *start + VIRTUAL_STEP / 2;
}

void virtual_names_cleanup(struct virtual_names *names)
{
	map_free_values(&names->numbers);
	strings_cleanup(&names->keys);
	buffer_cleanup(&names->records);
}
