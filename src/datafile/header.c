#include "datafile/header.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "datafile/features.h"

enum {
	EVENT_TYPE_SIZE = 72,
	ATTR_SIZE_MAX = 4096,
	DAMAGE_WORDS_MAX = 8192,
};

struct file {
	int fd;
	uint64_t size;
	struct file_header head;
};

void header_cleanup(struct header *header)
{
	facts_cleanup(&header->facts);
	perf_events_cleanup(&header->events);
}

static bool file_has(const struct file *file, struct file_section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

static bool file_get(const struct file *file, uint64_t offset, void *place, size_t size)
{
	return pread(file->fd, place, size, (off_t)offset) == (ssize_t)size;
}

/* Replaces what the buffer holds. */
static bool section_read(const struct file *file, struct file_section section, uint64_t limit,
			 struct buffer *ret)
{
	ret->size = 0;
	if (section.size > limit || (section.size && !file_has(file, section)))
		return false;

	AUTO(error)
	struct error *error = file_read(file->fd, (off_t)section.offset, section.size, ret);
	return !error && ret->size == section.size;
}

static struct error *counts_check(const struct header *header, uint64_t events, uint64_t ids)
{
	if (events > EVENTS_MAX)
		return error_new("%s has more events than the limit of %d", header->name,
				 EVENTS_MAX);
	if (ids > IDS_MAX)
		return error_new("%s has more ids for its events than the limit of %d",
				 header->name, IDS_MAX);
	return NULL;
}

static struct error *event_add(struct header *header, const struct perf_event_attr *attr,
			       struct bytes ids)
{
	header->id_count += ids.size / sizeof(uint64_t);
	TRY(counts_check(header, header->events.count + 1, header->id_count));

	struct perf_event *event = perf_events_add(&header->events, attr);
	for (struct cursor cursor = { ids }; cursor.rest.size >= sizeof(uint64_t);)
		perf_events_add_id(&header->events, event, cursor_u64(&cursor));
	return NULL;
}

static struct error *events_read(struct header *header, const struct file *file)
{
	AUTO(buffer) struct buffer attrs = { 0 };
	AUTO(buffer) struct buffer ids = { 0 };
	uint64_t size = file->head.attr_size - sizeof(struct file_section);
	bool is_sound = size >= PERF_ATTR_SIZE_VER0 && size <= ATTR_SIZE_MAX &&
			file_has(file, file->head.attrs);

	if (is_sound)
		TRY(counts_check(header, file->head.attrs.size / file->head.attr_size, 0));
	is_sound = is_sound && section_read(file, file->head.attrs, SECTION_SIZE_MAX, &attrs) &&
		   attrs.size;
	for (struct cursor cursor = { buffer_bytes(&attrs) }; is_sound && cursor.rest.size;) {
		struct perf_event_attr attr = attr_decode(&cursor, size);
		struct file_section place = CURSOR_READ(&cursor, struct file_section);
		if (file_has(file, place))
			TRY(counts_check(header, 0, place.size / sizeof(uint64_t)));
		is_sound = section_read(file, place, SECTION_SIZE_MAX, &ids) && !cursor.overrun;
		TRY(event_add(header, &attr, buffer_bytes(&ids)));
	}
	if (!is_sound)
		return error_new("%s is %s before its first record, where the events are described",
				 header->name,
				 file_has(file, file->head.attrs) ? "damaged" : "cut short");
	return NULL;
}

static void event_types_read(struct header *header, const struct file *file)
{
	AUTO(buffer) struct buffer types = { 0 };

	if (!section_read(file, file->head.event_types, header->events.count * EVENT_TYPE_SIZE,
			  &types))
		return;
	for (struct cursor cursor = { buffer_bytes(&types) }; cursor.rest.size;)
		event_type_decode(cursor_bytes(&cursor, EVENT_TYPE_SIZE), &header->events);
}

/* Of a feature that has come before, from another table, nothing is taken. */
static void features_read(struct header *header, const struct file *file,
			  const struct feature_set *set, uint64_t table)
{
	AUTO(buffer) struct buffer contents = { 0 };
	struct facts *facts = &header->facts;

	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		struct file_section section;
		if (!feature_set_has(set, feature))
			continue;
		bool is_there =
			file_get(file, table, &section, sizeof section) && file_has(file, section);
		uint64_t limit = feature == FEATURE_OWN ? OWN_SECTION_SIZE_MAX : SECTION_SIZE_MAX;
		table += sizeof section;

		if (feature_set_has(&facts->features, feature))
			continue;
		header->is_cut |= !is_there;
		if (is_there && feature_is_known(feature) && section.size > limit)
			header->oversized = (struct oversized){ feature, limit };
		if (is_there &&
		    (!feature_is_known(feature) ||
		     (section_read(file, section, limit, &contents) &&
		      feature_decode(feature, buffer_bytes(&contents), facts, &header->events))))
			feature_set_add(&facts->features, feature);
	}
}

static void opening_read(struct header *header, const struct file *file)
{
	uint64_t offset = file->head.attrs.offset + file->head.attrs.size;
	struct file_opening opening;

	if (file_get(file, offset, &opening, sizeof opening) && opening.magic == MAGIC_OPENING)
		features_read(header, file, &opening.features, offset + sizeof opening);
}

static void pack_read(struct header *header)
{
	struct facts *facts = &header->facts;

	if (!facts->packed.size)
		return;
	facts->pack = NEW(struct pack);
	header->pack_outcome = pack_decode(buffer_bytes(&facts->packed), facts->pack);
}

static struct error *file_header_read(struct header *header, struct file *file)
{
	const size_t least = offsetof(struct file_header, features);
	const struct file_section *data = &file->head.data;

	if (file->head.size != least && file->head.size < sizeof file->head)
		return error_new("%s has a damaged header", header->name);
	if (!file_get(file, 0, &file->head, MIN(file->head.size, sizeof file->head)))
		return error_new("%s is cut short within its header", header->name);
	TRY(events_read(header, file));
	if (data->offset > INT64_MAX || data->size > INT64_MAX ||
	    lseek(file->fd, (off_t)data->offset, SEEK_SET) < 0)
		return error_new("%s has a damaged header", header->name);

	header->facts.file.data_offset = data->offset;
	header->facts.file.data_size = data->size;
	header->is_cut = header->is_cut_in_records = data->size && !file_has(file, *data);
	if (data->size)
		header->promised = file->head.features;
	/* While sonde is still recording, records may take the place of the table at any moment. */
	if (!feature_set_has(&header->promised, FEATURE_OF_FINISHED))
		opening_read(header, file);
	features_read(header, file, &header->promised, data->offset + data->size);
	opening_read(header, file);
	event_types_read(header, file);
	pack_read(header);
	return NULL;
}

/* A pipe may give even these few bytes in parts. */
static struct error *magic_read(const char *name, int fd, struct file_header *head)
{
	size_t size = 0;

	for (ssize_t count = 1; count && size < PIPE_HEADER_SIZE; size += MAX(count, 0)) {
		count = read(fd, (char *)head + size, PIPE_HEADER_SIZE - size);
		if (count < 0 && errno != EINTR)
			return error_errno("cannot read %s", name);
	}
	if (!size)
		return error_hint(error_new("%s is empty", name), "record again");
	if (bswap_64(head->magic) == MAGIC_VERSION_2 ||
	    (head->magic == MAGIC_VERSION_1 && head->size && bswap_64(head->size) <= sizeof *head))
		return error_hint(error_new("%s is from a big-endian machine", name),
				  "sonde reads only little-endian recordings; perf reads both");
	if (head->magic != MAGIC_VERSION_1 && head->magic != MAGIC_VERSION_2)
		return error_hint(error_new("%s is not a recording", name),
				  "'sonde record' and 'perf record' make them");
	return size < PIPE_HEADER_SIZE ? error_new("%s is cut short within its header", name)
				       : NULL;
}

struct error *header_read(struct header *header, int fd)
{
	struct file file = { fd };
	struct stat status;

	if (fstat(fd, &status))
		return error_errno("cannot read %s", header->name);
	TRY(magic_read(header->name, fd, &file.head));
	file.size = status.st_size;
	header->facts.file.modified = status.st_mtime;
	header->facts.file.version = file.head.magic == MAGIC_VERSION_2;
	header->facts.file.is_pipe = file.head.size == PIPE_HEADER_SIZE;
	if (header->facts.file.is_pipe)
		return NULL;
	if (!S_ISREG(status.st_mode))
		return error_hint(
			error_new("%s holds a recording that cannot be read through a pipe",
				  header->name),
			"give its path with -i, or record with -o -");
	return file_header_read(header, &file);
}

static struct error *attr_learn(struct header *header, struct cursor *body)
{
	struct cursor ahead = *body;

	cursor_u32(&ahead);
	uint32_t size = cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0;
	struct perf_event_attr attr = attr_decode(body, size);
	if (body->overrun || size < PERF_ATTR_SIZE_VER0)
		return error_new("%s is damaged where an event is described", header->name);
	return event_add(header, &attr, body->rest);
}

static void feature_learn(struct header *header, uint64_t feature, struct bytes contents)
{
	struct facts *facts = &header->facts;

	if (feature >= FEATURE_COUNT || !contents.size ||
	    feature_set_has(&header->promised, feature))
		return;
	feature_set_add(&header->promised, feature);
	if (feature_decode(feature, contents, facts, &header->events))
		feature_set_add(&facts->features, feature);
}

struct error *header_learn(struct header *header, const struct perf_event_header *record,
			   struct records *records)
{
	struct bytes whole = { (const uint8_t *)record, record->size };
	struct cursor body = { { whole.data + sizeof *record, whole.size - sizeof *record } };
	struct facts *facts = &header->facts;

	if (record->type == PERF_TYPE_EVENT_UPDATE && cursor_u64(&body) == EVENT_UPDATE_NAME) {
		struct perf_event *event = map_get(&header->events.by_id, cursor_u64(&body));
		event_name_offer(event, body.rest);
	} else if (record->type == PERF_TYPE_BUILD_ID) {
		header->builds_size += whole.size;
		if (header->builds_size > SECTION_SIZE_MAX)
			return error_new("%s has more build-ids than the limit of %d MB",
					 header->name, SECTION_SIZE_MAX >> 20);
		if (!feature_set_has(&facts->features, FEATURE_BUILD_ID))
			feature_decode(FEATURE_BUILD_ID, whole, facts, &header->events);
	} else if (!facts->file.is_pipe) {
		return NULL;
	} else if (record->type == PERF_TYPE_ATTR) {
		return attr_learn(header, &body);
	} else if (record->type == PERF_TYPE_EVENT_TYPE) {
		event_type_decode(body.rest, &header->events);
	} else if (record->type == PERF_TYPE_FEATURE) {
		uint64_t feature = cursor_u64(&body);
		feature_learn(header, feature, body.rest);
	} else if (record->type == PERF_TYPE_TRACING_DATA && !facts->tracing_data.size) {
		return records_payload(records, &facts->tracing_data);
	}
	return NULL;
}

/* perf's pipes have no mark at their end, and its files have no size until then. */
static bool header_is_finished(const struct header *header)
{
	const struct facts *facts = &header->facts;

	if (facts_are_sondes(facts) && (facts->file.is_pipe || facts->own_version))
		return feature_set_has(&header->promised, FEATURE_OF_FINISHED);
	return facts->file.is_pipe || facts->file.data_size;
}

/* The most telling of the features that were lost, or NULL. */
static const char *header_loss(const struct header *header)
{
	static const char *const losses[] = {
		[FEATURE_TRACING_DATA] = "the formats of its tracepoints",
		[FEATURE_BUILD_ID] = "the build-ids of its binaries",
		"some facts about it",
	};

	for (unsigned feature = FEATURE_TRACING_DATA; feature < FEATURE_COUNT; feature++)
		if (feature_set_has(&header->promised, feature) &&
		    !feature_set_has(&header->facts.features, feature))
			return losses[MIN(feature, COUNT_OF(losses) - 1)];
	return NULL;
}

/* What is wrong with a file whose layout is whole. */
static struct error *header_inner_damage(const struct header *header)
{
	const struct buffer *inherited = &header->facts.damage;

	if (header->pack_outcome == PACK_DAMAGED)
		return error_hint(
			error_new("the names that are packed in %s are damaged", header->name),
			"pack it again where its binaries are");
	if (header->pack_outcome == PACK_TOO_LARGE)
		return error_new("the names that are packed in %s are over the limit of %d MB, or "
				 "of %d MB in memory",
				 header->name, PACK_SIZE_MAX >> 20, PACK_MEMORY_MAX >> 20);
	if (header->oversized.limit)
		return error_new(
			"the section of feature %u in %s is over the limit of %" PRIu64 " MB",
			header->oversized.feature, header->name, header->oversized.limit >> 20);
	return inherited->size
		       ? error_new("%s was packed from a damaged recording: %.*s", header->name,
				   (int)MIN(inherited->size, DAMAGE_WORDS_MAX), inherited->data)
		       : NULL;
}

struct error *header_verdict(const struct header *header, struct error *error)
{
	const char *loss = header_loss(header);

	error = error ?: header_inner_damage(header);
	if (!header_is_finished(header)) {
		loss = header->facts.tool_version ? "its last moments may be missing"
						  : "its last moments, its build-ids and any "
						    "tracepoint formats are missing";
		error = error ? error_prefix(error, "the recording was never finished")
			      : error_new("%s was never finished: %s", header->name, loss);
		return error_hint(error,
				  "the recorder was killed, ran out of space, or is still running");
	}
	if (!error && header->is_cut_in_records)
		error = error_new("%s is cut short within its records", header->name);
	if (error && loss)
		return error_hint(error, "%s are missing too", loss);
	if (error || !(loss || header->is_cut))
		return error;
	return error_new("%s is %s: it has all its records, but %s are missing", header->name,
			 header->is_cut ? "cut short" : "damaged", loss ?: "its last bytes");
}
