#include "datafile/names.h"

#include <stdio.h>
#include <string.h>

#include "abi/event_names.h"
#include "abi/tracing_data.h"

/* Maps the id of each tracepoint to its name, which are a format's first two lines. */
static void tracepoint_names_find(struct bytes tracing_data, struct map *names)
{
	AUTO(tracing_data) struct tracing_data data = { 0 };

	error_free(tracing_data_read(tracing_data, &data)); /* whoever needs the fields will tell */
	VECTOR_EACH(format, &data.formats) {
		char start[512] = "", name[sizeof start], id[21];
		memcpy(start, format->text.data, MIN(format->text.size, sizeof start - 1));
		if (sscanf(start, "name: %511s ID: %20[0-9]", name, id) == 2)
			free(map_put(names, strtoull(id, NULL, 10),
				     string_format("%.*s:%s", NAME_MAX, format->system, name)));
	}
}

void event_names_derive(struct perf_events *events, size_t first, struct bytes tracing_data)
{
	struct map names = { 0 };

	tracepoint_names_find(tracing_data, &names);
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
	map_free_values(&names);
}
