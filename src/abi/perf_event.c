#include "abi/perf_event.h"

struct perf_event *perf_events_add(struct perf_events *events, const struct perf_event_attr *attr)
{
	struct perf_event *event = NEW(struct perf_event);

	*event = (struct perf_event){ .attr = *attr,
				      .index = events->count,
				      .leader = events->count };
	*VECTOR_ADD(events) = event;
	return event;
}

void perf_events_add_id(struct perf_events *events, struct perf_event *event, uint64_t id)
{
	*VECTOR_ADD(&event->ids) = id;
	map_put(&events->by_id, id, event);
}

void perf_events_cleanup(struct perf_events *events)
{
	VECTOR_EACH(event, events) {
		free((*event)->name);
		free((*event)->filter);
		free((*event)->group);
		free((*event)->ids.items);
		free((*event)->terms.cpus.items);
		free((*event)->terms.unit);
		free((*event)->terms.tracepoint);
		free(*event);
	}
	free(events->items);
	map_cleanup(&events->by_id);
}
