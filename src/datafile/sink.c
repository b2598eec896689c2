#include "datafile/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "abi/intel_pt.h"
#include "datafile/features.h"
#include "datafile/sink_path.h"

static void record_start(struct buffer *out, uint32_t type)
{
	buffer_add(out, &(struct perf_event_header){ type }, sizeof(struct perf_event_header));
}

static void zeroes_add(struct buffer *out, size_t count)
{
	memset(buffer_reserve(out, count), 0, count);
	out->size += count;
}

/* Takes the record back, and returns false, if it is too large to be one. */
static bool record_end(struct buffer *out, size_t start)
{
	zeroes_add(out, -(out->size - start) % 8);

	uint16_t size = out->size - start;
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
	if (size == out->size - start)
		return true;
	out->size = start;
	return false;
}

static void ids_add(struct buffer *out, const struct perf_event *event)
{
	VECTOR_EACH(id, &event->ids)
		buffer_add(out, id, sizeof *id);
}

static void feature_record_add(struct buffer *out, uint64_t feature, const struct facts *facts,
			       const struct perf_events *events)
{
	size_t start = out->size;

	record_start(out, PERF_TYPE_FEATURE);
	buffer_add(out, &feature, sizeof feature);
	size_t empty = out->size;
	feature_encode(feature, facts, events, out);
	if (out->size == empty)
		out->size = start;
	else
		record_end(out, start);
}

/* For when the section with every name is too large for a record. */
static void name_record_add(struct buffer *out, const struct perf_event *event)
{
	size_t start = out->size;

	if (!event->ids.count)
		return;
	record_start(out, PERF_TYPE_EVENT_UPDATE);
	buffer_add(out, (uint64_t[]){ EVENT_UPDATE_NAME, event->ids.items[0] },
		   2 * sizeof(uint64_t));
	buffer_add(out, event->name, strlen(event->name) + 1);
	record_end(out, start);
}

static void tracing_record_add(struct buffer *out, const struct buffer *data)
{
	uint32_t size = roundup(data->size, 8);
	size_t start = out->size;

	record_start(out, PERF_TYPE_TRACING_DATA);
	buffer_add(out, &size, sizeof size);
	record_end(out, start);
	buffer_add(out, data->data, data->size);
	zeroes_add(out, size - data->size);
}

static struct error *pipe_start(struct sink *sink, const struct facts *facts,
				const struct perf_events *events)
{
	AUTO(buffer) struct buffer out = { 0 };
	uint32_t attr_size = attrs_size(events);

	buffer_add(&out, (uint64_t[]){ MAGIC_VERSION_2, PIPE_HEADER_SIZE }, PIPE_HEADER_SIZE);
	VECTOR_EACH(event, events) {
		size_t start = out.size;
		record_start(&out, PERF_TYPE_ATTR);
		attr_encode(*event, attr_size, &out);
		ids_add(&out, *event);
		if (!record_end(&out, start))
			return error_hint(error_new("%s is open %zu times, too many for a pipe",
						    (*event)->name, (*event)->ids.count),
					  "record to a file");
	}
	/* In a pipe, perf stops at a feature that it does not know. */
	for (unsigned feature = FEATURE_HOSTNAME; feature <= FEATURE_CLOCK; feature++)
		if (feature != FEATURE_OF_FINISHED)
			feature_record_add(&out, feature, facts, events);
	if (facts->tracing_data.size)
		tracing_record_add(&out, &facts->tracing_data);
	VECTOR_EACH(event, events)
		name_record_add(&out, *event);
	return sink_write(sink, &out);
}

/* Adds a table and its sections, as they will lie once `out` is at `offset`. */
static struct feature_set features_add(struct buffer *out, uint64_t offset, bool is_final,
				       const struct facts *facts, const struct perf_events *events)
{
	AUTO(buffer) struct buffer sections = { 0 };
	struct file_section table[FEATURE_COUNT];
	struct feature_set set = { 0 };
	size_t count = 0;

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		size_t start = sections.size;
		if (is_final || feature != FEATURE_OF_FINISHED)
			feature_encode(feature, facts, events, &sections);
		if (sections.size == start)
			continue;
		feature_set_add(&set, feature);
		table[count++] = (struct file_section){ start, sections.size - start };
	}

	for (size_t i = 0; i < count; i++)
		table[i].offset += offset + out->size + count * sizeof *table;
	buffer_add(out, table, count * sizeof *table);
	buffer_add(out, sections.data, sections.size);
	return set;
}

/* Returns how much was written. If that is not all, errno says why. */
static size_t file_put(const struct sink *sink, uint64_t offset, const void *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t count = pwrite(sink->fd, (const char *)data + done, size - done,
				       (off_t)(offset + done));
		if (count < 0 && errno != EINTR)
			break;
		done += MAX(count, 0);
	}
	return done;
}

static struct error *file_write(const struct sink *sink, uint64_t offset, const void *data,
				size_t size)
{
	if (file_put(sink, offset, data, size) < size)
		return error_errno("cannot write to %s", sink->name);
	return NULL;
}

static struct error *file_start(struct sink *sink, const struct facts *facts,
				const struct perf_events *events)
{
	AUTO(buffer) struct buffer out = { 0 };
	struct file_header *header = &sink->header;
	struct file_section ids = { sizeof *header };
	uint32_t attr_size = attrs_size(events);

	*header = (struct file_header){ MAGIC_VERSION_2, sizeof *header, attr_size + sizeof ids };
	zeroes_add(&out, sizeof *header);
	VECTOR_EACH(event, events)
		ids_add(&out, *event);
	header->attrs = (struct file_section){ out.size, events->count * header->attr_size };
	VECTOR_EACH(event, events) {
		ids = (struct file_section){ ids.offset + ids.size, (*event)->ids.count * 8 };
		attr_encode(*event, attr_size, &out);
		buffer_add(&out, &ids, sizeof ids);
	}

	size_t opening = out.size;
	zeroes_add(&out, sizeof(struct file_opening));
	header->features = features_add(&out, 0, false, facts, events);
	memcpy(out.data + opening, &(struct file_opening){ MAGIC_OPENING, header->features },
	       sizeof(struct file_opening));
	buffer_add(&sink->table, out.data + opening + sizeof(struct file_opening),
		   feature_set_count(&header->features) * sizeof(struct file_section));
	zeroes_add(&out, -out.size % 8);

	/* A size of 0 would mean that the records run to the end of the file, so there is one. */
	header->data = (struct file_section){ out.size, sizeof(struct perf_event_header) };
	record_start(&out, PERF_TYPE_FINISHED_ROUND);
	record_end(&out, header->data.offset);
	buffer_add(&out, sink->table.data, sink->table.size);
	memcpy(out.data, header, sizeof *header);
	sink->size = out.size;
	return file_write(sink, 0, out.data, out.size);
}

/*
 * New bytes belong where the table is, and the caller has written all that go beyond it. So the
 * file is without features only for these few small writes, and even then its records are true.
 */
static struct error *table_replace(struct sink *sink, const struct buffer *bytes,
				   const struct file_header *header)
{
	struct file_header bare = sink->header;

	bare.features = (struct feature_set){ 0 };
	TRY(file_write(sink, 0, &bare, sizeof bare));
	TRY(file_write(sink, bare.data.offset + bare.data.size, bytes->data, sink->table.size));
	TRY(file_write(sink, 0, header, sizeof *header));
	sink->size += bytes->size - sink->table.size;
	sink->header = *header;
	return NULL;
}

/* Returns how many bytes the file has grown by, on the way to ending with all of `bytes`. */
static size_t file_extend(const struct sink *sink, const struct buffer *bytes)
{
	return file_put(sink, sink->size, bytes->data + sink->table.size,
			bytes->size - sink->table.size);
}

static size_t whole_records_within(const struct buffer *records, size_t room)
{
	struct auxtrace_record record;
	size_t size = 0;

	while (size + sizeof record.header <= room) {
		memcpy(&record, records->data + size, MIN(sizeof record, records->size - size));

		size_t whole = auxtrace_whole_size(&record.header);
		if (size + whole > room)
			break;
		size += whole;
	}
	return size;
}

static struct error *file_append(struct sink *sink, struct buffer *records)
{
	struct file_header header = sink->header;
	size_t size = records->size;

	buffer_add(records, sink->table.data, sink->table.size);
	size_t room = file_extend(sink, records);
	if (room == size) {
		header.data.size += size;
		return table_replace(sink, records, &header);
	}

	struct error *error = error_errno("cannot write to %s", sink->name);
	records->size = whole_records_within(records, room);
	if (records->size)
		error_free(file_append(sink, records));
	return ftruncate(sink->fd, (off_t)sink->size) ? error_prefix(error, "cannot tidy up")
						      : error;
}

struct error *sink_write(struct sink *sink, struct buffer *records)
{
	if (sink->is_pipe) {
		sink->size += records->size;
		return buffer_write(records, sink->fd, sink->name);
	}

	struct error *error = records->size ? file_append(sink, records) : NULL;
	records->size = 0;
	return error;
}

struct error *sink_open(struct sink *sink, const char *path, const struct facts *facts,
			const struct perf_events *events)
{
	bool is_standard = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
	struct stat status;

	*sink = (struct sink){ -1, string_format("%s", is_standard ? "standard output" : path) };
	if (is_standard)
		sink->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		TRY(sink_path_open(sink));
	if (fstat(sink->fd, &status))
		return error_errno("cannot write to %s", sink->name);
	if (isatty(sink->fd))
		return error_hint(error_new("a recording cannot be written to a terminal"),
				  "pipe it into 'sonde report -i -', or name a file with -o");
	sink->is_pipe = is_standard || !S_ISREG(status.st_mode);
	return (sink->is_pipe ? pipe_start : file_start)(sink, facts, events);
}

struct error *sink_finish(struct sink *sink, const struct facts *facts,
			  const struct perf_events *events)
{
	AUTO(buffer) struct buffer out = { 0 };
	struct file_header header = sink->header;

	if (sink->is_pipe) {
		feature_record_add(&out, FEATURE_OF_FINISHED, facts, events);
		return sink_write(sink, &out);
	}
	header.features =
		features_add(&out, header.data.offset + header.data.size, true, facts, events);
	if (file_extend(sink, &out) < out.size - sink->table.size)
		return error_errno("cannot write to %s", sink->name);
	TRY(table_replace(sink, &out, &header));
	TRY(sink_path_follow(sink));

	/* Some filesystems only report a failed write when a descriptor is closed. */
	return close(dup(sink->fd)) ? error_errno("cannot write to %s", sink->name) : NULL;
}

void sink_cleanup(struct sink *sink)
{
	fd_cleanup(&sink->fd);
	free(sink->name);
	buffer_cleanup(&sink->table);
}
