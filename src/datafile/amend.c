#include "datafile/amend.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "datafile/format.h"

struct original {
	int fd;
	struct stat status;
	struct file_header header;
	uint64_t table_offset;
	struct file_section sections[FEATURE_COUNT]; /* by feature */
};

static void original_cleanup(struct original *original)
{
	fd_cleanup(&original->fd);
}

static uint64_t section_end(struct file_section section)
{
	return section.offset + section.size;
}

/* Whether a table with one more entry would lie over it. */
static bool section_is_in_the_way(const struct original *original, struct file_section section)
{
	size_t size = (feature_set_count(&original->header.features) + 1) * sizeof section;

	return section.size && section.offset < original->table_offset + size &&
	       section_end(section) > original->table_offset;
}

static bool original_get(const struct original *original, uint64_t offset, void *place, size_t size)
{
	return pread(original->fd, place, size, (off_t)offset) == (ssize_t)size;
}

static bool original_read(struct original *original)
{
	const struct file_header *header = &original->header;

	if (fstat(original->fd, &original->status) ||
	    !original_get(original, 0, &original->header, sizeof *header) ||
	    header->size < sizeof *header || !header->data.size)
		return false;

	uint64_t size = original->status.st_size;
	uint64_t at = original->table_offset = section_end(header->data);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		struct file_section *section = &original->sections[feature];
		if (!feature_set_has(&header->features, feature))
			continue;
		if (!original_get(original, at, section, sizeof *section) ||
		    section->offset > size || section->size > size - section->offset)
			return false;
		at += sizeof *section;
	}
	return at <= size && !section_is_in_the_way(original, header->attrs);
}

bool amend_is_possible(const char *path)
{
	AUTO(original) struct original original = { -1 };

	error_free(file_open_regular(AT_FDCWD, path, 0, &original.fd));
	return original_read(&original);
}

/* These write at the file's position, and leave errno set if they fail. */
static bool bytes_put(int fd, const void *data, size_t size)
{
	for (ssize_t count; size; data = (const char *)data + count, size -= count)
		if ((count = write(fd, data, size)) < 0)
			return false;
	return true;
}

static bool section_put(int fd, const struct original *original, struct file_section section)
{
	for (off_t at = (off_t)section.offset; (uint64_t)at < section_end(section);) {
		errno = ENODATA;
		if (sendfile(fd, original->fd, &at, MIN(section_end(section) - at, 1 << 30)) <= 0)
			return false;
	}
	return true;
}

static bool copy_write(int fd, const struct original *original, struct bytes own)
{
	struct file_header header = original->header;
	struct file_section table[FEATURE_COUNT], old = original->sections[FEATURE_OWN];
	uint64_t end = original->status.st_size;
	size_t count = 0;

	if (old.size && section_end(old) == end)
		end = MAX(old.offset, original->table_offset);
	if (!section_put(fd, original, (struct file_section){ 0, end }))
		return false;

	feature_set_add(&header.features, FEATURE_OWN);
	end = MAX(end, original->table_offset + feature_set_count(&header.features) * sizeof old);
	lseek(fd, (off_t)end, SEEK_SET);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		struct file_section section = original->sections[feature];
		bool is_own = feature == FEATURE_OWN;

		if (is_own || section_is_in_the_way(original, section)) {
			if (!(is_own ? bytes_put(fd, own.data, own.size)
				     : section_put(fd, original, section)))
				return false;
			section = (struct file_section){ end, is_own ? own.size : section.size };
			end = section_end(section);
		}
		if (feature_set_has(&header.features, feature))
			table[count++] = section;
	}
	lseek(fd, (off_t)original->table_offset, SEEK_SET);
	return bytes_put(fd, table, count * sizeof *table) && !lseek(fd, 0, SEEK_SET) &&
	       bytes_put(fd, &header, sizeof header);
}

/* Only root can give a file away, and without its group it must not have that group's rights. */
static bool access_copy(int fd, const struct stat *from)
{
	return !fchmod(fd, from->st_mode & (fchown(fd, from->st_uid, from->st_gid) ? 0600 : 0666));
}

struct error *amend_file(const char *from, const char *to, struct bytes section)
{
	AUTO(original) struct original original = { -1 };
	AUTO(draft) struct draft draft = DRAFT_NONE;
	const struct stat *status = &original.status;
	const struct path_end *end = &draft.end;

	struct error *error = file_open_regular(AT_FDCWD, from, 0, &original.fd);
	if (error)
		return error_prefix(error, "%s", from);
	if (!original_read(&original))
		return error_new("%s has changed since it was read", from);

	/* A link to the recording stays one. */
	bool replaces = file_is_at(status, to);
	error = draft_open(&draft, to, replaces ? 0 : PATH_STOPS_AT_LINK);
	if (error)
		return error_prefix(error, "cannot create a file beside %s", to);
	if (!copy_write(draft.fd, &original, section) ||
	    (replaces && !access_copy(draft.fd, status)) ||
	    futimens(draft.fd, (struct timespec[]){ status->st_atim, status->st_mtim }) ||
	    fsync(draft.fd))
		return error_errno("cannot write to %s", to);

	AUTO_FREE char *old = string_format("%s.old", end->name);
	if (!replaces && renameat(end->folder, end->name, end->folder, old) && errno != ENOENT)
		return error_errno("cannot keep %s as %s.old", to, to);
	return draft_commit(&draft) ? NULL : error_errno("cannot create %s", to);
}
