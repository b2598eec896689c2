#include "datafile/names.h"

#include <stdio.h>

#include "abi/event_names.h"
#include "base/cursor.h"

struct format_head {
	char name[128];
	uint64_t id;
};

static bool format_head_parse(struct bytes format, struct format_head *ret)
{
	char start[256] = "", id[21];

	if (format.size)
		memcpy(start, format.data, MIN(format.size, sizeof start - 1));
	if (sscanf(start, "name: %127s ID: %20[0-9]", ret->name, id) != 2)
		return false;
	ret->id = strtoull(id, NULL, 10);
	return true;
}

static struct bytes system_search(struct cursor *cursor, uint64_t id)
{
	for (uint32_t count = cursor_u32(cursor); count-- && !cursor->overrun;) {
		struct bytes format = cursor_bytes(cursor, cursor_u64(cursor));
		struct format_head head;
		if (format_head_parse(format, &head) && head.id == id)
			return format;
	}
	return (struct bytes){ 0 };
}

/* The text of a tracepoint's format. Of size 0 if it is not there. */
static struct bytes tracing_format_find(struct bytes tracing_data, uint64_t id,
					const char **ret_system)
{
	struct cursor cursor = { tracing_data };

	cursor_string(&cursor);	  /* the magic and the version */
	cursor_bytes(&cursor, 6); /* the byte order, and the sizes of a long and of a page */
	for (int header = 0; header < 2; header++) {
		cursor_string(&cursor);
		cursor_bytes(&cursor, cursor_u64(&cursor));
	}

	*ret_system = "ftrace";
	struct bytes format = system_search(&cursor, id);
	for (uint32_t count = cursor_u32(&cursor); count-- && !format.size && !cursor.overrun;) {
		*ret_system = cursor_string(&cursor);
		format = system_search(&cursor, id);
	}
	return format;
}

char *event_name_derive(const struct perf_event_attr *attr, struct bytes tracing_data)
{
	const char *system;
	struct format_head head;

	if (attr->type != PERF_TYPE_TRACEPOINT)
		return event_name_of(attr);
	if (format_head_parse(tracing_format_find(tracing_data, attr->config, &system), &head))
		return string_format("%s:%s", system, head.name);
	return string_format("tracepoint:%llu", attr->config);
}
