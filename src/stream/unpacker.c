#include "stream/unpacker.h"

#include "abi/trace_sample.h"
#include "base/cursor.h"
#include "stream/pieces.h"
#include "stream/stream.h"

/* An envelope holds a pointer, and tallies are never recorded. */
static bool record_is_sound(const struct record *record, size_t size)
{
	return record->size == size && size % 8 == 0 && record_fits_its_kind(record) &&
	       record->kind != RECORD_PERF && record->kind != RECORD_TALLIES;
}

struct error *unpacker_take(struct unpacker *unpacker, const struct perf_record *sample,
			    const struct record **ret)
{
	bool is_exit = perf_event_carrier(sample->event) == CARRIER_EXIT;
	struct cursor cursor = { sample->sample.raw };
	struct buffer *buffer = &unpacker->record;

	*ret = NULL;
	cursor_bytes(&cursor, is_exit ? sizeof(struct raw_exit) : 0);

	uint32_t offset = cursor_u32(&cursor);
	size_t before = unpacker->is_whole ? 0 : buffer->size;
	bool breaks_off = offset != before;
	unpacker->is_whole = true; /* or spoilt: either way the next one starts afresh */
	if (cursor.overrun || (offset && breaks_off) || offset + cursor.rest.size < sizeof **ret)
		return error_new("a record of the trace is damaged, or lacks a part");
	buffer->size = offset;
	buffer_add(buffer, cursor.rest.data, cursor.rest.size);

	const struct record *record = (const struct record *)buffer->data;
	unpacker->is_whole = is_exit || buffer->size >= record->size;
	if (unpacker->is_whole && !record_is_sound(record, buffer->size))
		return error_new("a record of the trace, of kind %u and %u bytes, is damaged",
				 record->kind, record->size);
	if (unpacker->is_whole && record->kind <= RECORD_INPUTS)
		pieces_add_stack(buffer, &sample->sample, true);
	if (unpacker->is_whole)
		*ret = (const struct record *)buffer->data;
	return breaks_off ? error_new("a record of the trace lacks its end") : NULL;
}
