#include "stream/stream.h"

#include <string.h>

#include "base/map.h"

/* What is known of a call that has not ended. Most calls never need one. */
struct pending {
	uint64_t start;
	int32_t number;
	bool announced;
	size_t input_size;
	uint64_t inputs[];
};

struct stream {
	struct source *source;
	struct map pending;    /* by tid */
	struct pending *spent; /* the current event borrows from it */
	struct event event;
};

static const size_t least_sizes[] = {
	[RECORD_CALL] = sizeof(struct call_record),
	[RECORD_BLOCKED] = sizeof(struct call_record),
	[RECORD_INPUTS] = sizeof(struct call_record),
	[RECORD_SIGNAL] = sizeof(struct signal_record),
	[RECORD_EXIT] = sizeof(struct exit_record),
	[RECORD_TALLIES] = sizeof(struct tally_record),
	[RECORD_LOSS] = sizeof(struct loss_record),
	[RECORD_PERF] = sizeof(struct perf_envelope),
};

bool record_fits_its_kind(const struct record *record)
{
	return record->kind < COUNT_OF(least_sizes) && record->abi < ABI_COUNT &&
	       record->size >= least_sizes[record->kind];
}

struct stream *stream_new(struct source *source)
{
	struct stream *stream = NEW(struct stream);

	stream->source = source;
	return stream;
}

void stream_free(struct stream *stream)
{
	map_free_values(&stream->pending);
	free(stream->spent);
	free(stream);
}

static struct pending *pending_start(struct stream *stream, const struct call_record *call,
				     struct bytes inputs)
{
	struct pending *pending = memory_new(1, sizeof *pending + inputs.size);

	pending->start = call->head.time;
	pending->number = call->number;
	pending->input_size = inputs.size;
	if (inputs.size)
		memcpy(pending->inputs, inputs.data, inputs.size);
	free(map_put(&stream->pending, call->head.tid, pending));
	return pending;
}

/* What a thread has pending may be of an earlier call, whose end was filtered out or lost. */
static bool pending_is_of(const struct pending *pending, const struct call_record *call)
{
	return pending && pending->start == call->head.time && pending->number == call->number;
}

static void call_join(struct stream *stream, const struct call_record *call)
{
	struct pending *pending;

	if (call->head.kind == RECORD_CALL) {
		pending = stream->spent = map_remove(&stream->pending, call->head.tid);
	} else {
		pending = map_get(&stream->pending, call->head.tid);
		if (!pending_is_of(pending, call))
			pending = pending_start(stream, call, call_pieces(call));
	}

	stream->event.snapshot.call = call;
	if (!pending_is_of(pending, call))
		return;
	stream->event.snapshot.inputs =
		(struct bytes){ (uint8_t *)pending->inputs, pending->input_size };
	stream->event.continued = pending->announced;
	pending->announced = true;
}

struct error *stream_next(struct stream *stream, const struct event **ret)
{
	const struct record *record;

	if (stream->spent)
		free(TAKE(stream->spent));
	for (*ret = NULL;;) {
		TRY(stream->source->next(stream->source, &record));
		if (!record)
			return NULL;
		if (!record_fits_its_kind(record))
			return error_new("a record of kind %u and %u bytes is damaged",
					 record->kind, record->size);
		if (record->kind != RECORD_INPUTS)
			break;
		const struct call_record *call = (const struct call_record *)record;
		pending_start(stream, call, call_pieces(call));
		if (record->flags & CALL_HAS_STACK)
			break;
	}

	stream->event = (struct event){ .record = record };
	if (record->kind == RECORD_CALL || record->kind == RECORD_BLOCKED)
		call_join(stream, (const struct call_record *)record);
	else if (record->kind == RECORD_EXIT)
		free(map_remove(&stream->pending, record->tid));
	*ret = &stream->event;
	return NULL;
}
