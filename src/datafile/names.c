#include "datafile/names.h"

#include <stdio.h>

#include "abi/event_names.h"
#include "base/cursor.h"

/* Of each format, only the first two lines are read. */
static void system_scan(struct cursor *cursor, const char *system, struct map *names)
{
	for (uint32_t count = cursor_u32(cursor); count-- && !cursor->overrun;) {
		struct bytes format = cursor_bytes(cursor, cursor_u64(cursor));
		char start[512] = "", name[sizeof start], id[21];

		if (format.size)
			memcpy(start, format.data, MIN(format.size, sizeof start - 1));
		if (sscanf(start, "name: %511s ID: %20[0-9]", name, id) == 2)
			free(map_put(names, strtoull(id, NULL, 10),
				     string_format("%.*s:%s", NAME_MAX, system, name)));
	}
}

/* Maps the id of each tracepoint to its name. */
static void tracing_data_scan(struct bytes tracing_data, struct map *names)
{
	struct cursor cursor = { tracing_data };

	cursor_string(&cursor);	  /* the magic and the version */
	cursor_bytes(&cursor, 6); /* the byte order, and the sizes of a long and of a page */
	for (int header = 0; header < 2; header++) {
		cursor_string(&cursor);
		cursor_bytes(&cursor, cursor_u64(&cursor));
	}
	system_scan(&cursor, "ftrace", names);
	for (uint32_t count = cursor_u32(&cursor); count-- && !cursor.overrun;)
		system_scan(&cursor, cursor_string(&cursor), names);
}

void event_names_derive(struct perf_events *events, size_t first, struct bytes tracing_data)
{
	AUTO(map) struct map names = { 0 };

	tracing_data_scan(tracing_data, &names);
	for (size_t i = first; i < events->count; i++) {
		struct perf_event *event = events->items[i];
		const char *known = map_get(&names, event->attr.config);

		if (event->name)
			continue;
		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			event->name = event_name_of(&event->attr);
		else if (known)
			event->name = string_format("%s", known);
		else
			event->name = string_format("tracepoint:%llu", event->attr.config);
	}
	MAP_EACH(entry, &names)
		free(entry->value);
}
