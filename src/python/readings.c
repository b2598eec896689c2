#include "python/readings.h"

/* They pile up only while their samples do, as under --overwrite. */
#define BYTES_MOST (128 << 20)

static size_t reading_size(size_t count)
{
	return sizeof(struct reading) + count * sizeof(struct read_frame);
}

struct python_history *readings_of(struct readings *readings, uint32_t tid)
{
	struct python_history *history = map_get(&readings->histories, tid);

	if (!history) {
		map_put(&readings->histories, tid, history = NEW(struct python_history));
		history->thread.tid = tid;
	}
	return history;
}

void readings_drop_oldest(struct readings *readings, struct python_history *history)
{
	struct reading *dropped = history->oldest;

	history->oldest = dropped->newer;
	*(history->oldest ? &history->oldest->older : &history->newest) = NULL;
	history->count--;
	readings->bytes -= reading_size(dropped->count);
	free(dropped);
}

static struct reading *reading_new(const struct readings *readings,
				   const struct python_reading *record)
{
	struct reading *reading = memory_new(1, reading_size(record->count));

	*reading = (struct reading){ .began = record->began, record->ended, record->ending };
	for (size_t i = 0, anchored = 0; i < record->count; i++) {
		const struct python_frame *frame = &record->frames[i];
		struct code_object *code =
			frame->code ? map_get(&readings->codes, frame->code) : NULL;
		if (frame->code && !code) { /* it did not fit in the ring */
			reading->count = anchored;
			reading->ending = PYTHON_BROKEN;
			break;
		}
		reading->frames[reading->count++] =
			(struct read_frame){ frame->address, code, frame->instruction };
		anchored = code ? anchored : reading->count;
	}
	return reading;
}

static void reading_add(struct readings *readings, const struct python_reading *record)
{
	struct python_history *history = readings_of(readings, record->tid);
	struct reading *reading = reading_new(readings, record);

	readings->bytes += reading_size(reading->count);
	while (readings->bytes > BYTES_MOST && history->oldest)
		readings_drop_oldest(readings, history);
	reading->older = history->newest;
	*(history->newest ? &history->newest->newer : &history->oldest) = reading;
	history->newest = reading;
	history->count++;
}

void readings_take(void *readings, struct bytes record)
{
	struct map *codes = &((struct readings *)readings)->codes;
	const struct python_code_record *code = (const void *)record.data;

	if (*(const uint32_t *)record.data == PYTHON_READING)
		reading_add(readings, (const void *)record.data);
	else if (!map_get(codes, code->id))
		map_put(codes, code->id, code_object_new(code));
}

void readings_forget(struct readings *readings, uint32_t tid, uint64_t time)
{
	struct python_history *history = map_get(&readings->histories, tid);

	while (history && history->oldest && history->oldest->began <= time)
		readings_drop_oldest(readings, history);
	if (history && !history->oldest)
		free(map_remove(&readings->histories, tid));
}

void readings_cleanup(struct readings *readings)
{
	MAP_EACH(entry, &readings->histories) {
		struct python_history *history = entry->value;
		while (history->oldest)
			readings_drop_oldest(readings, history);
	}
	map_free_values(&readings->histories);
	MAP_EACH(entry, &readings->codes)
		code_object_free(entry->value);
	map_cleanup(&readings->codes);
}

bool reading_next_run(const struct reading *reading, struct run *run)
{
	size_t first = run->frames ? run->frames - reading->frames + run->count + 1 : 0,
	       end = first;

	if (first >= reading->count)
		return false;
	while (end < reading->count && reading->frames[end].code)
		end++;
	*run = (struct run){ reading->frames + first, end - first,
			     end < reading->count ? reading->frames[end].address : 0 };
	return true;
}
