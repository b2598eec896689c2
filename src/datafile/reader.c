#include "datafile/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "datafile/folder.h"
#include "datafile/header.h"
#include "datafile/names.h"
#include "host/system.h"

#define PROLOGUE_SIZE_MAX (16 << 20)

struct reader {
	struct perf_source source;
	char *name;
	struct header header;
	struct records *records;
	struct folder *folder; /* or NULL */

	/* What was read ahead to learn the events: offsets, and records padded to whole words. */
	struct buffer prologue;
	size_t prologue_used;
	uint64_t offset; /* of the record that was given last */

	struct buffer trace_info;
	const struct perf_event_header *trace; /* the AUXTRACE that ended the prologue, or NULL */

	bool ended;
	struct error *ending; /* what is wrong, once it has ended */
	char *warning;
};

/* `error` is what stopped the records, or NULL. */
static void reader_end(struct reader *reader, struct error *error)
{
	size_t text = records_trailing_text(reader->records);

	reader->ended = true;
	reader->ending = header_verdict(&reader->header, error);
	if (text && !reader->warning)
		reader->warning = string_format("%s has %zu bytes of text after its last record",
						reader->name, text);
}

static const struct perf_event_header *reader_advance(struct reader *reader)
{
	const struct perf_event_header *record = NULL;

	if (reader->ended)
		return NULL;

	struct error *error = reader->folder
				      ? folder_next(reader->folder, &record, &reader->offset)
				      : records_next(reader->records, &record, &reader->offset);
	if (!error && record && record->type >= PERF_TYPE_ATTR)
		error = header_learn(&reader->header, record, reader->records);
	if (!error && record)
		return record;
	reader_end(reader, error);
	return NULL;
}

static struct error *reader_next(struct perf_source *source, const struct perf_event_header **ret)
{
	struct reader *reader = (struct reader *)source;
	size_t event_count = source->events->count;

	if (reader->prologue_used < reader->prologue.size) {
		const uint64_t *words =
			(const void *)(reader->prologue.data + reader->prologue_used);
		reader->offset = words[0];
		*ret = (const void *)&words[1];
		reader->prologue_used += sizeof *words + roundup((*ret)->size, 8);
		return NULL;
	}
	*ret = reader_advance(reader);
	if (source->events->count > event_count)
		event_names_derive(&reader->header.events, event_count, (struct bytes){ 0 });
	return *ret ? NULL : TAKE(reader->ending);
}

/* Names and facts may stand among the records, anywhere before the first sample. */
static void prologue_read(struct reader *reader)
{
	struct buffer *prologue = &reader->prologue;
	const struct perf_event_header *record;

	while (prologue->size < PROLOGUE_SIZE_MAX && (record = reader_advance(reader))) {
		buffer_add(prologue, &reader->offset, sizeof reader->offset);
		buffer_add(prologue, record, record->size);
		buffer_add_spaces(prologue, -prologue->size % 8);
		if (record->type == PERF_TYPE_AUXTRACE_INFO && !reader->trace_info.size)
			buffer_add(&reader->trace_info, record + 1, record->size - sizeof *record);
		if (record->type == PERF_TYPE_AUXTRACE)
			reader->trace = record;
		if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_TYPE_FINISHED_INIT ||
		    reader->trace)
			break;
	}
}

/* Only a PMU without a fixed type can trace. */
static bool events_may_trace(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if ((*event)->attr.type >= PERF_TYPE_MAX)
			return true;
	return false;
}

static struct error *owner_check(const char *path, const struct stat *file)
{
	if (!file->st_mode || !file->st_uid || file->st_uid == geteuid())
		return NULL;
	return error_hint(error_new("%s belongs to neither you nor root", path),
			  "if you trust it, give -f");
}

/* The owner is also checked first, since a stranger's FIFO would block. */
static struct error *named_open(const char *path, bool force, int *ret)
{
	AUTO(path_end) struct path_end end = { -1 };
	struct error *error = path_follow(AT_FDCWD, path, PATH_READS, &end);

	if (!error && !force)
		TRY(owner_check(path, &end.file));
	error = error ?: path_end_open(&end, O_RDONLY, 0, ret);
	if (error && error->cause == ENOENT && !strcmp(path, "perf.data"))
		error = error_hint(error, "make one with 'sonde record', or name another with -i");
	return error ? error_prefix(error, "cannot open %s", path) : NULL;
}

static struct error *input_open(const char *path, bool force, int *ret, bool *ret_is_folder)
{
	bool is_standard = !strcmp(path, "-");
	struct stat status;

	if (is_standard)
		*ret = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		TRY(named_open(path, force, ret));
	if (*ret < 0 || fstat(*ret, &status))
		return error_errno("cannot open %s", path);
	if (isatty(*ret))
		return error_hint(error_new("a recording cannot be read from a terminal"),
				  "pipe one in from 'sonde record -o -'");
	if (!force && !is_standard)
		TRY(owner_check(path, &status));
	*ret_is_folder = S_ISDIR(status.st_mode);
	return NULL;
}

/* Takes over *fd, unless it fails. */
static struct error *records_open(struct reader *reader, int *fd)
{
	const struct facts *facts = &reader->header.facts;

	TRY(header_read(&reader->header, *fd));
	reader->records = records_new(
		*fd, reader->name, facts->file.is_pipe ? PIPE_HEADER_SIZE : facts->file.data_offset,
		facts->file.data_size ?: SIZE_UNKNOWN);
	*fd = -1;
	return NULL;
}

static struct error *reader_start(struct reader *reader, const char *path, bool force)
{
	struct header *header = &reader->header;
	AUTO_CLOSE int fd = -1;
	bool is_folder = false;

	TRY(input_open(path, force, &fd, &is_folder));
	if (is_folder) {
		AUTO_CLOSE int first = -1;
		TRY(folder_member_open(fd, path, "data", &first));
		TRY(records_open(reader, &first));
		if (header->facts.file.is_pipe)
			return error_new("%s/data is not the start of a folder of recordings",
					 path);
		return folder_open(fd, path, reader->records, &header->events, &reader->folder);
	}
	TRY(records_open(reader, &fd));
	if (!header->facts.file.is_pipe && feature_set_has(&header->facts.features, FEATURE_FOLDER))
		return error_hint(error_new("%s is only a part of a recording", reader->name),
				  "give -i the folder that holds it");
	return NULL;
}

struct error *reader_open(const char *path, bool force, struct reader **ret)
{
	AUTO(reader) struct reader *reader = NEW(struct reader);
	struct header *header = &reader->header;

	header->name = reader->name =
		string_format("%s", strcmp(path, "-") ? path : "standard input");
	reader->source = (struct perf_source){ reader_next, &header->events };
	TRY(system_allow_files(0)); /* whatever reads a recording goes on to open its binaries */
	TRY(reader_start(reader, path, force));
	if (header->facts.file.is_pipe ||
	    !feature_set_has(&header->facts.features, FEATURE_EVENTS) ||
	    events_may_trace(&header->events))
		prologue_read(reader);
	if (!header->events.count)
		return TAKE(reader->ending) ?: error_new("%s describes no events", reader->name);
	event_names_derive(&header->events, 0, buffer_bytes(&header->facts.tracing_data));

	if (header->facts.own_version > OWN_FORMAT_VERSION && !reader->warning)
		reader->warning =
			string_format("%s is from a later sonde: what its format %u adds to format "
				      "%d is left out",
				      reader->name, header->facts.own_version, OWN_FORMAT_VERSION);
	*ret = TAKE(reader);
	return NULL;
}

void reader_free(struct reader *reader)
{
	folder_cleanup(&reader->folder);
	records_cleanup(&reader->records);
	header_cleanup(&reader->header);
	buffer_cleanup(&reader->prologue);
	buffer_cleanup(&reader->trace_info);
	error_free(reader->ending);
	free(reader->warning);
	free(reader->name);
	free(reader);
}

struct perf_source *reader_source(struct reader *reader)
{
	return &reader->source;
}

bool reader_is_settled(const struct reader *reader)
{
	const struct facts *facts = &reader->header.facts;

	return !facts->file.is_pipe && feature_set_has(&facts->features, FEATURE_BUILD_ID) &&
	       !reader->trace_info.size;
}

uint64_t reader_offset(const struct reader *reader)
{
	return reader->offset;
}

const struct facts *reader_facts(const struct reader *reader)
{
	return &reader->header.facts;
}

struct bytes reader_trace_info(const struct reader *reader)
{
	return buffer_bytes(&reader->trace_info);
}

void reader_trace(struct reader *reader, struct buffer *out)
{
	struct error *error = reader->ended ? NULL : records_trace(reader->records, out);

	if (error)
		reader_end(reader, error);
}

struct error *reader_list_traces(struct reader *reader, struct traces *ret)
{
	if (reader->folder)
		return error_new("it is in a folder of recordings");
	return reader->ended ? NULL : traces_list(reader->records, reader->trace, ret);
}

struct error *reader_check(struct reader *reader)
{
	if (reader->ended)
		return reader->ending ? error_copy(reader->ending) : NULL;
	return reader->header.facts.file.is_pipe ? NULL : header_verdict(&reader->header, NULL);
}

const char *reader_warning(const struct reader *reader)
{
	return reader->warning;
}

double reader_progress(const struct reader *reader)
{
	struct progress_bytes progress = { 0 };

	records_progress_add(reader->records, &progress);
	if (reader->folder)
		folder_progress_add(reader->folder, &progress);
	return progress.total ? (double)progress.done / (double)progress.total : -1;
}

static bool file_is_recording(const char *path)
{
	AUTO_CLOSE int fd = -1;
	AUTO(error) struct error *error = file_open_regular(AT_FDCWD, path, 0, &fd);
	uint64_t magic;

	return !error && read(fd, &magic, sizeof magic) == sizeof magic &&
	       (magic == MAGIC_VERSION_1 || magic == MAGIC_VERSION_2);
}

struct error *reader_protect(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	char *dot = real ? strrchr(real, '.') : NULL;

	/* In a folder, data.0 and the rest have no header but the one in data. */
	if (dot && !strncmp(basename(real), "data.", 5) && !dot[1 + strspn(dot + 1, "0123456789")])
		*dot = '\0';
	if (!file_is_recording(path) && !(real && file_is_recording(real)))
		return file_spare_program(path);
	return error_hint(error_new("%s is a recording, which would be overwritten", path),
			  "write to another file");
}
