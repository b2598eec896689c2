#include "datafile/totals.h"

#include "base/cursor.h"

/* The subject and a head, then an entry and a name for each event. Texts end with a NUL. */
struct head {
	uint64_t times[TOOL_COUNT];
	uint32_t has_usage, events;
};

struct entry {
	uint32_t type;
	uint16_t kind;
	uint8_t excludes_user, excludes_kernel;
	uint64_t config, value, watched, enabled, running;
};

#define MOST_EVENTS 4096

void totals_encode(const struct counts *counts, const char *subject, struct buffer *out)
{
	struct head head = { .has_usage = counts->times.has_usage,
			     .events = counts->events->count };

	memcpy(head.times, counts->times.of, sizeof head.times);
	buffer_add(out, subject, strlen(subject) + 1);
	buffer_add(out, &head, sizeof head);
	VECTOR_EACH(event, counts->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		struct count sum = { 0 };
		for (size_t place = 0; place < counts->places.count; place++)
			count_add(&sum, counts_at(counts, place, (*event)->index));

		struct entry entry = { attr->type,	     sum.kind,	   attr->exclude_user,
				       attr->exclude_kernel, attr->config, sum.value,
				       sum.watched,	     sum.enabled,  sum.running };
		buffer_add(out, &entry, sizeof entry);
		buffer_add(out, (*event)->name, strlen((*event)->name) + 1);
	}
}

bool totals_decode(struct bytes bytes, struct totals *totals)
{
	struct cursor in = { bytes };
	struct counts *counts = &totals->counts;

	totals->subject = string_format("%s", cursor_string(&in));
	struct head head = CURSOR_READ(&in, struct head);
	if (head.events > MOST_EVENTS)
		return false;
	counts->events = &totals->events;
	counts->times.has_usage = head.has_usage;
	memcpy(counts->times.of, head.times, sizeof head.times);
	counts_add_place(counts, (struct count_place){ 0 });
	for (uint32_t i = 0; i < head.events && !in.overrun; i++) {
		struct entry entry = CURSOR_READ(&in, struct entry);
		struct perf_event_attr attr = { .type = entry.type,
						.config = entry.config,
						.exclude_user = entry.excludes_user != 0,
						.exclude_kernel = entry.excludes_kernel != 0 };
		perf_events_add(&totals->events, &attr)->name =
			string_format("%s", cursor_string(&in));
		*VECTOR_ADD(&counts->cells) =
			(struct count){ entry.value, entry.watched, entry.enabled, entry.running,
					entry.kind };
		in.overrun |= entry.kind > COUNT_OPEN;
	}
	return !in.overrun;
}

void totals_cleanup(struct totals *totals)
{
	perf_events_cleanup(&totals->events);
	counts_cleanup(&totals->counts);
	free(totals->subject);
}
