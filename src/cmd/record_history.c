#include "cmd/record_history.h"

#include <errno.h>
#include <signal.h>

void history_add(struct buffer *history, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_NAMESPACES:
	case PERF_RECORD_CGROUP:
	case PERF_RECORD_KSYMBOL:
		buffer_add(history, record, record->size);
		break;
	default:
		break;
	}
}

/* The thread whose end makes the record useless. For a whole process, that is its first. */
static uint32_t record_owner(const struct perf_event_header *record)
{
	const uint32_t *ids = (const uint32_t *)(record + 1);

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return ids[0];
	case PERF_RECORD_COMM:
	case PERF_RECORD_NAMESPACES:
		return ids[1];
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return ids[2];
	default:
		return NO_ID;
	}
}

/* From the newest back, so that a survivor reprieves its parent, and that one its own. */
static struct map ended_find(const struct buffer *history)
{
	VECTOR(const struct perf_event_header *) records = { 0 };
	struct map ended = { 0 };

	RECORD_EACH(record, history)
		*VECTOR_ADD(&records) = record;
	while (records.count--) {
		const struct perf_event_header *record = records.items[records.count];
		const uint32_t *ids = (const uint32_t *)(record + 1);
		uint32_t owner = record_owner(record);

		/* A first thread stays while its process does, and an id may be in use again. */
		if (record->type == PERF_RECORD_EXIT && kill((pid_t)owner, 0) && errno == ESRCH)
			map_put(&ended, owner, (void *)record);
		if (record->type == PERF_RECORD_FORK && !map_get(&ended, owner)) {
			map_remove(&ended, ids[1]);
			map_remove(&ended, ids[3]);
		}
	}
	free(records.items);
	return ended;
}

void history_prune(struct buffer *history)
{
	AUTO(map) struct map ended = ended_find(history);
	AUTO(buffer) struct buffer all = *history;

	*history = (struct buffer){ 0 };
	RECORD_EACH(record, &all)
		if (!map_get(&ended, record_owner(record)))
			buffer_add(history, record, record->size);
}
