#include "stream/perf_stream.h"

struct perf_stream perf_stream_of(struct perf_source *source, uint64_t missing)
{
	return (struct perf_stream){ source->events, .source = source, .order = order_new(source),
				     .deferred = { source->events }, .missing = missing };
}

void perf_stream_cleanup(struct perf_stream *stream)
{
	deferred_cleanup(&stream->deferred);
	relay_cleanup(&stream->relay);
	order_cleanup(&stream->order);
	error_free(stream->damage);
}

static void damage_keep(struct perf_stream *stream, struct error *error)
{
	error_free(stream->damage ? error : NULL);
	stream->damage = stream->damage ?: error;
}

bool perf_stream_next(struct perf_stream *stream, struct perf_record *ret)
{
	while (!deferred_next(&stream->deferred, stream->missing, ret)) {
		const struct perf_event_header *header = NULL;
		struct error *error = stream->relay
					      ? relay_next(stream->relay, &header)
					      : order_next(stream->order, stream->is_live, &header);
		if (!error && !header && (stream->is_live || !deferred_end(&stream->deferred)))
			return false;
		if (!error && !header)
			continue;

		error = error ?: perf_record_decode(stream->events, header, ret);
		if (!error && !deferred_take(&stream->deferred, ret))
			break;
		damage_keep(stream, error);
	}
	return true;
}

bool perf_stream_next_unordered(struct perf_stream *stream, struct perf_record *ret)
{
	for (;;) {
		const struct perf_event_header *header = NULL;
		struct error *error = stream->source->next(stream->source, &header);

		if (!error && header)
			error = perf_record_decode(stream->events, header, ret);
		if (!error)
			return header;
		damage_keep(stream, error);
	}
}
