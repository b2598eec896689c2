#include "abi/tracing_data.h"

#include "base/cursor.h"

static void formats_read(struct cursor *cursor, const char *system, struct tracing_data *data)
{
	for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--) {
		struct bytes text = cursor_bytes(cursor, cursor_u64(cursor));
		if (text.size)
			*VECTOR_ADD(&data->formats) = (struct stored_format){ system, text };
	}
}

struct error *tracing_data_read(struct bytes bytes, struct tracing_data *data)
{
	struct cursor cursor = { bytes };
	const char *magic = cursor_string(&cursor);
	bool is_whole = strstr(magic, TRACING_MAGIC) == magic;

	if (CURSOR_READ(&cursor, uint8_t) && is_whole)
		return error_new(
			"the formats of the tracepoints are big-endian, and cannot be read");
	data->long_size = CURSOR_READ(&cursor, uint8_t);
	cursor_u32(&cursor);
	for (size_t i = 0; i < COUNT_OF(tracing_headers); i++) {
		is_whole &= !strcmp(cursor_string(&cursor), tracing_headers[i]);
		cursor_bytes(&cursor, cursor_u64(&cursor));
	}
	formats_read(&cursor, "ftrace", data);
	for (uint32_t count = cursor_u32(&cursor); count && !cursor.overrun; count--)
		formats_read(&cursor, cursor_string(&cursor), data);
	cursor_bytes(&cursor, cursor_u32(&cursor));
	data->strings = cursor_bytes(&cursor, cursor_u32(&cursor));

	if (!is_whole || cursor.overrun || (data->long_size != 4 && data->long_size != 8))
		return error_new("the formats of the tracepoints are damaged");
	return NULL;
}
