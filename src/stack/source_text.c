#include "stack/source_text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "datafile/pack.h"

#define SIZE_MOST (16 << 20)
#define LINE_MOST 4096

struct source_file {
	struct buffer text;
	VECTOR(const char *) lines; /* in the text */
	int64_t modified;
	bool was_found, lacked_fd, was_newer, lacked_binary;
};

static int prefixed_find(const struct source_texts *texts, const char *path)
{
	int fd = -1;

	path += strspn(path, "/");
	for (uint64_t left = texts->prefix_strip; left && strchr(path, '/'); left--)
		path = strchr(path, '/') + 1;

	AUTO_FREE char *moved = string_format("%s/%s", texts->prefix, path);
	error_free(file_open_regular(AT_FDCWD, moved, 0, &fd));
	return fd;
}

/* A relative path is from some folder of the build's, so a file that it finds here is another. */
static int file_find(const struct source_texts *texts, const char *path)
{
	AUTO_FREE char *under = string_format("%s%s", texts->symfs ?: "", path);
	int fd = -1;

	if (*path != '/')
		return -1;
	error_free(file_open_regular(AT_FDCWD, under, 0, &fd));
	if (fd < 0 && texts->symfs)
		error_free(file_open_regular(AT_FDCWD, path, 0, &fd));
	return fd;
}

static int64_t modified_at(int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return status.st_mtime;
}

static void lines_split(struct source_file *file)
{
	char *end = buffer_reserve(&file->text, 1);

	for (char *line = file->text.data, *next; line < end; line = next + 1) {
		next = memchr(line, '\n', end - line) ?: end;
		*next = '\0';
		if (next > line && next[-1] == '\r')
			next[-1] = '\0';
		*VECTOR_ADD(&file->lines) = next - line <= LINE_MOST ? line : NULL;
	}
}

static struct source_file *file_get(struct source_texts *texts, const char *path)
{
	struct source_file *file = map_get(&texts->files, (uintptr_t)path);

	if (file)
		return file;
	map_put(&texts->files, (uintptr_t)path, file = NEW(struct source_file));
	errno = 0;

	AUTO_CLOSE int fd = (texts->prefix ? prefixed_find : file_find)(texts, path);
	file->lacked_fd = fd < 0 && errno == EMFILE;

	AUTO(error) struct error *error = file_read_whole(fd, SIZE_MOST, &file->text);
	file->was_found = fd >= 0;
	file->modified = modified_at(fd);
	if (!error)
		lines_split(file);
	else if (!texts->unread_files++ || (*path == '/' && *texts->unread_path != '/'))
		texts->unread_path = path;
	return file;
}

const char *source_text(struct source_texts *texts, const struct place *place,
			const struct inlined *source)
{
	if (!source || !source->file || !source->line)
		return NULL;

	const char *packed = pack_line(texts->facts->pack, source->file, source->line);
	if (packed || texts->only_packed)
		return packed;

	struct source_file *file = file_get(texts, source->file);
	const struct object *object = file->lines.count ? module_object(place->module) : NULL;
	file->lacked_binary = !object;
	if ((facts_were_read(texts->facts) && file->modified > texts->facts->file.modified) ||
	    (object && file->modified > modified_at(object_fd(object)))) {
		texts->newer_files += !file->was_newer;
		file->was_newer = true;
		if (!texts->prefix)
			return NULL;
	}
	return source->line <= file->lines.count ? file->lines.items[source->line - 1] : NULL;
}

const char *source_doubt(const struct source_texts *texts, const struct inlined *source)
{
	const struct source_file *file = map_get(&texts->files, (uintptr_t)source->file);

	if (pack_line(texts->facts->pack, source->file, source->line))
		return NULL;
	if (file && file->lacked_fd)
		return "could not be opened: Too many open files";
	if (!file || !file->was_found)
		return "was not found";
	if (file->was_newer)
		return texts->prefix
			       ? "is newer than the recording or the binary, and may not match"
			       : "is left out, being newer than the recording or the binary";
	if (!file->lines.count)
		return "is empty, unreadable or too large";
	if (source->line > file->lines.count)
		return "is shorter than it was when it was compiled";
	if (!file->lines.items[source->line - 1])
		return "has a line that is too long to show";
	return file->lacked_binary
		       ? "may not match, since the binary is not here to compare dates with"
		       : NULL;
}

void source_texts_cleanup(struct source_texts *texts)
{
	MAP_EACH(entry, &texts->files) {
		struct source_file *file = entry->value;
		buffer_cleanup(&file->text);
		free(file->lines.items);
	}
	map_free_values(&texts->files);
}
