#include "datafile/writer.h"

#include <time.h>
#include <zstd.h>

#include "datafile/features.h"
#include "datafile/sink_path.h"

enum {
	BATCH_SIZE = 512 << 10,
	CHUNK_SIZE = 60 << 10, /* so that it fits in a record even if it does not shrink at all */
	METHOD_ZSTD = 1,
};

#define HURRY_SLACK ((int64_t)(20 * MILLISECOND))
#define HURRY_PAUSE (1000 * MILLISECOND)

struct writer {
	struct sink sink;
	const struct perf_events *events;
	const struct facts *given;
	struct facts found; /* those that the writer adds. It owns nothing. */
	size_t builds_sent;
	struct buffer batch; /* records as they will be in the file */
	struct buffer trace_index;
	bool has_failed;

	ZSTD_CCtx *zstd;     /* or NULL */
	struct buffer chunk; /* records that are yet to be compressed */
	uint64_t plain_size, packed_size;
	uint64_t packing_time; /* of those bytes */

	bool hurries;
	uint64_t hurried_size; /* of the batch */
	int64_t time_saved;    /* of late, by hurrying */
	uint64_t hurry_again_at;
};

/* Borrows from both. */
static struct facts writer_facts(const struct writer *writer)
{
	struct facts facts = *writer->given;

	if (!facts_were_read(&facts) || !facts.last_sample_time) {
		facts.first_sample_time = writer->found.first_sample_time;
		facts.last_sample_time = writer->found.last_sample_time;
	}
	facts.trace_index = buffer_bytes(&writer->trace_index);
	facts.own_version = OWN_FORMAT_VERSION;
	facts.compression = writer->found.compression;
	facts.compression.ratio =
		(writer->plain_size + writer->packed_size / 2) / (writer->packed_size ?: 1);
	if (facts_were_read(&facts))
		return facts;
	facts.clock = writer->found.clock;
	if (!facts_are_sondes(&facts))
		facts.tool_version = "sonde " SONDE_VERSION;
	return facts;
}

static uint64_t clock_read(int (*ask)(clockid_t, struct timespec *), clockid_t clock)
{
	struct timespec time = { 0 };

	ask(clock, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void clock_describe(struct facts *facts, clockid_t clock)
{
	facts->clock.id = clock;
	facts->clock.resolution = clock_read(clock_getres, clock);
	facts->clock.wall_time = clock_read(clock_gettime, CLOCK_REALTIME);
	facts->clock.time = clock_read(clock_gettime, clock);
}

struct error *writer_open(const char *path, const struct perf_events *events,
			  const struct facts *facts, int compression, struct writer **ret)
{
	AUTO(writer) struct writer *writer = NEW(struct writer);

	writer->events = events;
	writer->given = facts;

	if (events->count && events->items[0]->attr.use_clockid)
		clock_describe(&writer->found, events->items[0]->attr.clockid);
	if (compression) {
		writer->zstd = ZSTD_createCCtx();
		if (!writer->zstd)
			memory_exhausted();
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, compression);
		writer->found.compression = (struct compression){ .method = METHOD_ZSTD,
								  .level = compression,
								  .chunk_size = 2 * CHUNK_SIZE };
	}

	struct facts opening = writer_facts(writer);
	opening.builds.count = opening.jit_logs.size = 0; /* which are still growing */
	opening.packed.size = 0;
	TRY(sink_open(&writer->sink, path, &opening, events));
	*ret = TAKE(writer);
	return NULL;
}

void writer_free(struct writer *writer)
{
	sink_cleanup(&writer->sink);
	ZSTD_freeCCtx(writer->zstd);
	buffer_cleanup(&writer->batch);
	buffer_cleanup(&writer->chunk);
	buffer_cleanup(&writer->trace_index);
	free(writer);
}

/* The records are one zstd stream that never ends, flushed at the end of each. */
static void chunk_pack(struct writer *writer)
{
	struct perf_event_header header = { PERF_TYPE_COMPRESSED };

	if (!writer->chunk.size)
		return;

	uint64_t start = clock_now();
	for (size_t at = 0; at < writer->chunk.size; at += CHUNK_SIZE) {
		char *record = buffer_reserve(&writer->batch, RECORD_SIZE_MAX);
		ZSTD_inBuffer in = { writer->chunk.data + at,
				     MIN(writer->chunk.size - at, CHUNK_SIZE) };
		ZSTD_outBuffer out = { record, RECORD_SIZE_MAX, sizeof header };

		/* With room for the worst case, nothing else can fail. */
		if (ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush))
			memory_exhausted();
		header.size = out.pos;
		memcpy(record, &header, sizeof header);
		writer->batch.size += out.pos;
		writer->packed_size += out.pos;
	}
	writer->plain_size += writer->chunk.size;
	writer->chunk.size = 0;
	writer->packing_time += clock_now() - start;
}

/* If the disk or the pipe is what is slow, to send it more bytes only makes matters worse. */
static void hurry_judge(struct writer *writer, uint64_t writing_time)
{
	double spared = (double)writer->hurried_size * (double)writer->packing_time /
			(double)writer->plain_size;

	writer->hurried_size = 0;
	writer->time_saved =
		MIN(writer->time_saved + (int64_t)spared - (int64_t)writing_time, HURRY_SLACK);
	if (writer->time_saved > -HURRY_SLACK)
		return;
	writer->time_saved = 0;
	writer->hurry_again_at = clock_now() + HURRY_PAUSE;
}

/* They go before the batch, whose samples need them, in case the end is never written. */
static struct error *builds_send(struct writer *writer)
{
	AUTO(buffer) struct buffer records = { 0 };

	while (writer->builds_sent < writer->given->builds.count)
		build_encode(&writer->given->builds.items[writer->builds_sent++], &records);
	return sink_write(&writer->sink, &records);
}

/* After a failure nothing more is written, so that the file has no gap. */
struct error *writer_flush(struct writer *writer)
{
	struct error *error = NULL;

	chunk_pack(writer);
	if (writer->has_failed)
		error = error_new("cannot write any more to %s", writer->sink.name);
	else
		error = builds_send(writer);

	uint64_t start = clock_now();
	error = error ?: sink_write(&writer->sink, &writer->batch);
	if (start > writer->hurry_again_at)
		writer->hurry_again_at = 0;
	if (writer->hurried_size)
		hurry_judge(writer, clock_now() - start);
	writer->batch.size = 0;
	writer->has_failed = error;
	return error;
}

struct error *writer_add(struct writer *writer, const struct perf_event_header *record)
{
	/* As in perf's files, a tool's records are left as they are. */
	bool is_packed = writer->zstd && !writer->hurries && record->type < PERF_TYPE_ATTR;

	if (record->type == PERF_RECORD_SAMPLE) {
		struct facts *found = &writer->found;
		uint64_t time = perf_record_time(writer->events, record);
		found->first_sample_time = MIN(found->first_sample_time ?: time, time);
		found->last_sample_time = MAX(found->last_sample_time, time);
	}
	if (!is_packed || writer->chunk.size + record->size > CHUNK_SIZE)
		chunk_pack(writer);
	writer->hurried_size += writer->hurries ? record->size : 0;
	buffer_add(is_packed ? &writer->chunk : &writer->batch, record, record->size);
	return writer->batch.size >= BATCH_SIZE ? writer_flush(writer) : NULL;
}

bool writer_hurry(struct writer *writer, bool hurries)
{
	return writer->hurries = hurries && writer->plain_size && !writer->hurry_again_at;
}

struct error *writer_add_trace(struct writer *writer, const struct auxtrace_record *record,
			       struct bytes trace)
{
	const struct file_section *data = &writer->sink.header.data;
	struct auxtrace_record head = *record;

	head.header = (struct perf_event_header){ PERF_TYPE_AUXTRACE, 0, sizeof head };
	head.size = roundup(trace.size, 8);
	TRY(writer_flush(writer)); /* so that its place is known */

	struct file_section place = { data->offset + data->size, sizeof head };
	buffer_add(&writer->batch, &head, sizeof head);
	buffer_add(&writer->batch, trace.data, trace.size);
	buffer_add(&writer->batch, &(uint64_t){ 0 }, head.size - trace.size);
	TRY(writer_flush(writer));
	buffer_add(&writer->trace_index, &place, sizeof place);
	return NULL;
}

struct error *writer_finish(struct writer *writer)
{
	if (!writer->sink.is_pipe) /* a file is about to have a section of them */
		writer->builds_sent = writer->given->builds.count;
	TRY(writer_flush(writer));

	struct facts facts = writer_facts(writer);
	return sink_finish(&writer->sink, &facts, writer->events);
}

bool writer_withdraw(struct writer *writer)
{
	return sink_path_withdraw(&writer->sink);
}

const char *writer_path(const struct writer *writer)
{
	return writer->sink.name;
}

int writer_fd(const struct writer *writer)
{
	return writer->sink.fd;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->sink.size + writer->batch.size + writer->chunk.size;
}
