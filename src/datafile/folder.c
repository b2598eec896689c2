#include "datafile/folder.h"

#include <dirent.h>
#include <fnmatch.h>

#include "base/file.h"
#include "datafile/format.h"
#include "host/system.h"

#define ROUND_SIZE (256 << 10)

struct member {
	uint64_t time, offset; /* of `record` */
	size_t number;
	const struct perf_event_header *record;
	struct records *records;
};

struct folder {
	const struct perf_events *events;
	VECTOR(struct records *) owned;
	VECTOR(struct member) heap; /* earliest first; one that is yet to be read has no record */
	size_t round_size;
	struct error *damage;
};

struct error *folder_member_open(int folder_fd, const char *path, const char *name, int *ret)
{
	struct error *error = file_open_regular(folder_fd, name, 0, ret);

	return error ? error_prefix(error, "%s/%s", path, name) : NULL;
}

static void damage_keep(struct folder *folder, struct error *error)
{
	if (folder->damage)
		error_free(error);
	else
		folder->damage = error;
}

static void member_add(struct folder *folder, struct records *records)
{
	struct member member = { .number = folder->heap.count, .records = records };

	*VECTOR_ADD(&folder->heap) = member;
}

static void member_open(struct folder *folder, int folder_fd, const char *path, const char *name)
{
	AUTO_FREE char *whole = string_format("%s/%s", path, name);
	int fd = -1;
	struct error *error = folder_member_open(folder_fd, path, name, &fd);

	if (error) {
		damage_keep(folder, error);
		return;
	}
	struct records *records = records_new(fd, whole, 0, SIZE_UNKNOWN);
	*VECTOR_ADD(&folder->owned) = records;
	member_add(folder, records);
}

static int entry_is_member(const struct dirent *entry)
{
	return !fnmatch("data.+([0-9])", entry->d_name, FNM_EXTMATCH);
}

struct error *folder_open(int fd, const char *path, struct records *first,
			  const struct perf_events *events, struct folder **ret)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(fd, ".", &entries, entry_is_member, versionsort);
	if (count < 0)
		return error_errno("cannot list %s", path);

	AUTO(folder) struct folder *folder = NEW(struct folder);
	struct error *error = count > FOLDER_FILES_MAX ? error_new("%s has more than %d files",
								   path, FOLDER_FILES_MAX)
						       : system_allow_files(count);
	folder->events = events;
	member_add(folder, first);
	for (int i = 0; i < count; i++) {
		if (!error && strtol(entries[i]->d_name + strlen("data."), NULL, 10) > i)
			damage_keep(folder, error_new("%s/data.%d is missing", path, i));
		if (!error)
			member_open(folder, fd, path, entries[i]->d_name);
		free(entries[i]);
	}
	if (!error)
		*ret = TAKE(folder);
	return error;
}

void folder_free(struct folder *folder)
{
	VECTOR_EACH(records, &folder->owned)
		records_free(*records);
	free(folder->owned.items);
	free(folder->heap.items);
	error_free(folder->damage);
	free(folder);
}

void folder_progress_add(const struct folder *folder, struct progress_bytes *progress)
{
	VECTOR_EACH(records, &folder->owned)
		records_progress_add(*records, progress);
}

static bool member_precedes(const struct member *a, const struct member *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

/* Reads on in the first member, and moves it to its new place. */
static void heap_advance(struct folder *folder)
{
	struct member *heap = folder->heap.items, moved = heap[0];
	struct error *error = records_next(moved.records, &moved.record, &moved.offset);
	size_t at = 0;

	damage_keep(folder, error);
	if (error || !moved.record)
		moved = heap[--folder->heap.count];
	else
		moved.time = perf_record_time(folder->events, moved.record);
	for (size_t child; (child = 2 * at + 1) < folder->heap.count; at = child) {
		child += child + 1 < folder->heap.count &&
			 member_precedes(&heap[child + 1], &heap[child]);
		if (!member_precedes(&heap[child], &moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

struct error *folder_next(struct folder *folder, const struct perf_event_header **ret,
			  uint64_t *ret_offset)
{
	static const struct perf_event_header round = { PERF_TYPE_FINISHED_ROUND, 0, sizeof round };

	if (folder->round_size >= ROUND_SIZE) {
		folder->round_size = 0;
		*ret = &round;
		return NULL;
	}
	while (folder->heap.count && !folder->heap.items[0].record)
		heap_advance(folder);
	*ret = folder->heap.count ? TAKE(folder->heap.items[0].record) : NULL;
	if (!*ret)
		return TAKE(folder->damage);
	*ret_offset = folder->heap.items[0].offset;
	folder->round_size += (*ret)->size;
	return NULL;
}
