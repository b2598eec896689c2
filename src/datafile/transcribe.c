#include "datafile/transcribe.h"

#include <sys/stat.h>

#include "datafile/writer.h"

/* The others stand in for a header, hold other records, or have a payload. */
static bool record_is_copied(const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_TYPE_ATTR ... PERF_TYPE_BUILD_ID:
	case PERF_TYPE_FEATURE:
	case PERF_TYPE_COMPRESSED:
	case PERF_TYPE_COMPRESSED2:
	case PERF_TYPE_AUXTRACE:
		return false;
	default:
		return record->type < SIMPLEPERF_TYPES;
	}
}

static struct error *trace_copy(struct reader *reader, const struct perf_event_header *header,
				struct writer *writer)
{
	AUTO(buffer) struct buffer trace = { 0 };
	struct auxtrace_record record = { 0 };

	memcpy(&record, header, MIN(header->size, sizeof record));
	reader_trace(reader, &trace);
	return trace.size ? writer_add_trace(writer, &record, buffer_bytes(&trace)) : NULL;
}

struct error *transcribe(struct reader *reader, const char *path, char **ret_path)
{
	struct perf_source *source = reader_source(reader);
	struct facts facts = *reader_facts(reader);
	size_t event_count = source->events->count;
	AUTO(writer) struct writer *writer = NULL;
	AUTO(error) struct error *damage = NULL;
	const struct perf_event_header *record;

	TRY(writer_open(path, source->events, &facts, (int)facts.compression.level, &writer));
	while (!(damage = source->next(source, &record)) && record) {
		if (source->events->count > event_count)
			return error_new("an event is described after the first sample");
		if (record->type >= PERF_TYPE_ATTR) /* which the reader may have learned from */
			facts = *reader_facts(reader);
		if (record->type == PERF_TYPE_AUXTRACE)
			TRY(trace_copy(reader, record, writer));
		else if (record_is_copied(record))
			TRY(writer_add(writer, record));
	}
	facts = *reader_facts(reader);
	if (damage && !facts.damage.size)
		facts.damage = (struct buffer){ damage->message, strlen(damage->message) };
	TRY(writer_finish(writer));

	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { facts.file.modified } };
	if (futimens(writer_fd(writer), times))
		return error_errno("cannot write to %s", path);
	*ret_path = string_format("%s", writer_path(writer));
	return NULL;
}
