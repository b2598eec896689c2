#include "datafile/records.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/cursor.h"
#include "datafile/format.h"

enum {
	WINDOW_SIZE = 192 << 10, /* a few of the largest records, and still in the CPU's cache */
	TYPE_MAX = UINT16_MAX,
	/* The most that real records were seen to shrink is 3,000 times, with whole copies of
	 * stacks. */
	UNPACKED_TIMES = 8192,
	UNPACKED_GRACE = 64 << 20,
	ZSTD_WINDOW_LOG = 27, /* which is what the highest level uses */
};

/* The bytes from `start` to `end` are yet to be used. */
struct window {
	uint8_t *data;
	size_t start, end;
};

struct records {
	int fd;
	char *name;
	uint64_t offset; /* in the file, of the end of `plain` */
	uint64_t limit;	 /* likewise, of the end of the records; or SIZE_UNKNOWN */
	uint64_t payload;
	uint64_t file_size; /* 0 unless it is read by offset, so that payloads can be leapt */
	bool leaves_packed;
	size_t trailing_text;
	struct window plain;

	/* All the compressed records are one stream, so a record may lie across several. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed; /* in `plain`, which stands still meanwhile */
	bool is_unpacking;
	struct window unpacked;
	uint64_t packed_size, unpacked_size; /* so far */

	uint64_t *aligned; /* for a record that is not */
};

struct records *records_new(int fd, const char *name, uint64_t offset, uint64_t size)
{
	struct records *records = NEW(struct records);

	records->fd = fd;
	records->name = string_format("%s", name);
	records->offset = offset;
	records->limit = size > SIZE_UNKNOWN - offset ? SIZE_UNKNOWN : offset + size;
	records->plain.data = memory_resize(NULL, WINDOW_SIZE, 1);
	records->aligned = memory_resize(NULL, RECORD_SIZE_MAX + 1, 1);
	return records;
}

void records_free(struct records *records)
{
	close(records->fd);
	ZSTD_freeDStream(records->zstd);
	free(records->name);
	free(records->plain.data);
	free(records->unpacked.data);
	free(records->aligned);
	free(records);
}

size_t records_trailing_text(const struct records *records)
{
	return records->trailing_text;
}

void records_progress_add(const struct records *records, struct progress_bytes *progress)
{
	struct stat status;

	if (fstat(records->fd, &status) || !S_ISREG(status.st_mode))
		return;
	progress->total += MIN(records->limit, (uint64_t)status.st_size);
	progress->done += MIN(records->offset, (uint64_t)status.st_size);
}

static size_t window_size(const struct window *window)
{
	return window->end - window->start;
}

static void window_rewind(struct window *window)
{
	memmove(window->data, window->data + window->start, window_size(window));
	window->end -= window->start;
	window->start = 0;
}

static bool header_is_sane(struct perf_event_header header)
{
	return header.size >= sizeof header && header.type - 1 < TYPE_MAX;
}

/* False if the window starts with no header, or with one that makes no sense. */
ALWAYS_INLINE bool window_peek(const struct window *window, struct perf_event_header *ret)
{
	if (window_size(window) < sizeof *ret)
		return false;
	memcpy(ret, window->data + window->start, sizeof *ret);
	return header_is_sane(*ret);
}

static bool window_is_damaged(const struct window *window)
{
	return window_size(window) >= sizeof(struct perf_event_header) &&
	       !window_peek(window, &(struct perf_event_header){ 0 });
}

/* NULL unless the window starts with a whole record. */
ALWAYS_INLINE const struct perf_event_header *window_take(struct window *window, void *aligned)
{
	struct perf_event_header header;

	if (!window_peek(window, &header) || header.size > window_size(window))
		return NULL;

	const void *record = window->data + window->start;
	window->start += header.size;
	return (uintptr_t)record % 8 ? memcpy(aligned, record, header.size) : record;
}

static struct error *plain_fill(struct records *records, bool *ret_ended)
{
	struct window *plain = &records->plain;
	ssize_t count;

	window_rewind(plain);
	size_t room = MIN(WINDOW_SIZE - plain->end, records->limit - records->offset);
	do
		count = records->file_size ? pread(records->fd, plain->data + plain->end, room,
						   (off_t)records->offset)
					   : read(records->fd, plain->data + plain->end, room);
	while (count < 0 && errno == EINTR);
	if (count < 0)
		return error_errno("cannot read %s", records->name);
	plain->end += count;
	records->offset += count;
	*ret_ended = !count;
	return NULL;
}

uint64_t records_position(const struct records *records)
{
	return records->offset - window_size(&records->plain);
}

static struct error *records_cut_short(const struct records *records)
{
	if (records->limit != SIZE_UNKNOWN && records->offset < records->limit)
		return error_new("%s is cut short: the last %" PRIu64
				 " bytes of its records are missing",
				 records->name, records->limit - records->offset);
	return error_new("%s is cut short: it ends within a record", records->name);
}

/* `out` may be NULL. */
static struct error *payload_take(struct records *records, struct buffer *out)
{
	struct window *plain = &records->plain;

	for (bool ended = false; !ended;) {
		size_t size = MIN(window_size(plain), records->payload);
		if (out)
			buffer_add(out, plain->data + plain->start, size);
		plain->start += size;
		records->payload -= size;

		uint64_t end = MIN(records->file_size, records->limit);
		if (!out && records->offset < end && records->payload <= end - records->offset) {
			records->offset += records->payload;
			records->payload = 0;
		}
		if (!records->payload)
			return NULL;
		TRY(plain_fill(records, &ended));
	}
	return records_cut_short(records);
}

struct error *records_payload(struct records *records, struct buffer *out)
{
	if (records->payload > SECTION_SIZE_MAX)
		return error_new("%s claims %" PRIu64
				 " bytes of tracepoint formats, which is over the limit of %d MB",
				 records->name, records->payload, SECTION_SIZE_MAX >> 20);
	return payload_take(records, out);
}

struct error *records_trace(struct records *records, struct buffer *out)
{
	return payload_take(records, out);
}

/* Each byte keeps its position, so the file starts with a hole. */
static struct error *records_spool(struct records *records)
{
	const char *folder = getenv("TMPDIR") ?: "/var/tmp";
	AUTO_FREE char *name = string_format("a temporary copy of %s in %s", records->name, folder);
	AUTO_CLOSE int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	AUTO(buffer) struct buffer piece = { 0 };

	if (fd < 0 || lseek(fd, (off_t)records_position(records), SEEK_SET) < 0)
		return error_hint(error_errno("cannot make %s", name), "set TMPDIR");
	buffer_add(&piece, records->plain.data + records->plain.start,
		   window_size(&records->plain));
	for (ssize_t count = -1; count;) {
		count = read(records->fd, buffer_reserve(&piece, WINDOW_SIZE), WINDOW_SIZE);
		if (count < 0 && errno != EINTR)
			return error_errno("cannot read %s", records->name);
		piece.size += MAX(count, 0);
		TRY(buffer_write(&piece, fd, name));
	}
	if (dup3(fd, records->fd, O_CLOEXEC) < 0)
		return error_errno("cannot read %s", name);
	return NULL;
}

struct error *records_fork(struct records *records, struct records **ret, int *ret_fd)
{
	struct stat status;

	if (lseek(records->fd, 0, SEEK_CUR) != (off_t)records->offset)
		TRY(records_spool(records));

	int fd = fstat(records->fd, &status) ? -1 : fcntl(records->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return error_errno("cannot read %s", records->name);
	*ret = records_new(fd, records->name, records_position(records), 0);
	(*ret)->limit = records->limit;
	(*ret)->payload = records->payload;
	(*ret)->file_size = records->file_size = MAX(status.st_size, 1);
	(*ret)->leaves_packed = true;
	*ret_fd = records->fd;
	return NULL;
}

static void unpacking_start(struct records *records, struct bytes packed)
{
	if (records->leaves_packed)
		return;
	if (!records->zstd) {
		records->zstd = ZSTD_createDStream();
		if (!records->zstd)
			memory_exhausted();
		ZSTD_DCtx_setParameter(records->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG);
		records->unpacked.data = memory_resize(NULL, WINDOW_SIZE, 1);
	}
	records->packed = (ZSTD_inBuffer){ packed.data, packed.size };
	records->is_unpacking = true;
}

static struct error *unpacking_damaged(const struct records *records)
{
	return error_new("%s is damaged before byte %" PRIu64
			 ": its compressed records cannot be unpacked from there on",
			 records->name, records_position(records));
}

static struct error *unpacked_fill(struct records *records, bool *ret_ended)
{
	struct window *window = &records->unpacked;
	size_t taken = records->packed.pos;

	window_rewind(window);
	if (window_is_damaged(window))
		return unpacking_damaged(records);

	ZSTD_outBuffer out = { window->data, WINDOW_SIZE, window->end };
	size_t result = ZSTD_decompressStream(records->zstd, &out, &records->packed);
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_new("%s is compressed with a window over the limit of %d MB",
				 records->name, 1 << (ZSTD_WINDOW_LOG - 20));
	if (ZSTD_isError(result))
		return unpacking_damaged(records);

	records->packed_size += records->packed.pos - taken;
	records->unpacked_size += out.pos - window->end;
	if (records->unpacked_size > UNPACKED_GRACE + records->packed_size * UNPACKED_TIMES)
		return error_hint(
			error_new(
				"%s unpacks to more than the limit of %d MB plus %d times its size",
				records->name, UNPACKED_GRACE >> 20, UNPACKED_TIMES),
			"if it is a real recording, record again without -z");
	*ret_ended = out.pos == window->end && records->packed.pos == records->packed.size;
	window->end = out.pos;
	return NULL;
}

/* Sets *ret to NULL once the compressed record is used up. */
static struct error *unpacked_next(struct records *records, const struct perf_event_header **ret)
{
	for (bool ended = false;
	     !ended && !(*ret = window_take(&records->unpacked, records->aligned));)
		TRY(unpacked_fill(records, &ended));
	records->is_unpacking = *ret;
	return NULL;
}

/* Sees to the records that are more than they seem. Returns where the record now is. */
static const struct perf_event_header *record_notice(struct records *records,
						     const struct perf_event_header *record)
{
	const uint8_t *end = records->plain.data + records->plain.start;
	size_t size = record->size - sizeof *record;
	struct cursor body = { { end - size, size } };

	switch (record->type) {
	case PERF_TYPE_COMPRESSED:
		unpacking_start(records, body.rest);
		break;
	case PERF_TYPE_COMPRESSED2:
		size = cursor_u64(&body);
		unpacking_start(records, cursor_bytes(&body, MIN(size, body.rest.size)));
		break;
	case PERF_TYPE_TRACING_DATA:
		records->payload = cursor_u32(&body);
		return memmove(records->aligned, record, record->size);
	case PERF_TYPE_AUXTRACE:
		records->payload = cursor_u64(&body);
		return memmove(records->aligned, record, record->size);
	default: /* simpleperf's own keep the high half of their size in `misc` */
		records->payload =
			record->type > SIMPLEPERF_TYPES ? (uint64_t)record->misc << 16 : 0;
	}
	return record;
}

static bool window_is_text(const struct window *window)
{
	for (size_t i = window->start; i < window->end; i++)
		if (!isprint(window->data[i]) && !isspace(window->data[i]))
			return false;
	return true;
}

/* No whole record is left. Says why, unless all is well. */
static struct error *records_end(struct records *records, bool ended)
{
	struct window *plain = &records->plain;
	bool is_open_ended = records->limit == SIZE_UNKNOWN;

	if (window_is_damaged(plain)) {
		while (!ended && window_size(plain) < WINDOW_SIZE && window_is_text(plain))
			TRY(plain_fill(records, &ended));
		if (!is_open_ended || !ended || !window_is_text(plain))
			return error_new("%s is damaged at byte %" PRIu64
					 ": the records from there on cannot be read",
					 records->name, records_position(records));
		records->trailing_text = window_size(plain);
		plain->start = plain->end;
	}
	if (window_size(plain) || window_size(&records->unpacked) ||
	    (!is_open_ended && records->offset < records->limit))
		return records_cut_short(records);
	return NULL;
}

struct error *records_next(struct records *records, const struct perf_event_header **ret,
			   uint64_t *ret_offset)
{
	*ret = NULL;
	if (records->is_unpacking) {
		TRY(unpacked_next(records, ret));
		if (*ret)
			return NULL;
	}
	if (records->payload)
		TRY(payload_take(records, NULL));
	for (bool ended = false; !(*ret = window_take(&records->plain, records->aligned));) {
		if (ended || window_is_damaged(&records->plain))
			return records_end(records, ended);
		TRY(plain_fill(records, &ended));
	}
	*ret_offset = records_position(records) - (*ret)->size;
	if ((*ret)->type >= PERF_TYPE_ATTR)
		*ret = record_notice(records, *ret);
	return NULL;
}
