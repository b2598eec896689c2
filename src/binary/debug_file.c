#include "binary/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>

#include "base/cursor.h"
#include "base/file.h"
#include "binary/debuginfod.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct quest {
	const struct debug_search *search;
	struct bytes build_id; /* what the file must have; without one, `crc` is */
	uint32_t crc;
	const char *needed; /* NULL for a dwz file */
	struct elf_file *found;
	struct error *fault; /* the first */
};

bool debug_file_has(const struct elf_file *file, const char *name)
{
	AUTO_FREE char *plain = string_format(".%s", name);
	AUTO_FREE char *packed = string_format(".z%s", name);

	return elf_file_section(file, plain) || elf_file_section(file, packed);
}

static uint32_t file_crc(const struct elf_file *file)
{
	uint8_t chunk[1 << 16];
	uint32_t crc = 0;
	ssize_t count;

	for (off_t at = 0; (count = pread(file->fd, chunk, sizeof chunk, at)) > 0; at += count)
		crc = lzma_crc32(chunk, count, crc);
	return crc;
}

static bool candidate_fits(const struct quest *quest, const struct elf_file *file)
{
	if (!quest->build_id.size)
		return file_crc(file) == quest->crc;
	return file->build_id.size == quest->build_id.size &&
	       !memcmp(file->build_id.data, quest->build_id.data, quest->build_id.size);
}

static struct error *candidate_open(struct quest *quest, const char *path)
{
	AUTO(elf_file) struct elf_file *file = NULL;
	int fd = -1;

	if (access(path, F_OK))
		return NULL;
	struct error *error = file_open_regular(AT_FDCWD, path, 0, &fd);
	if (error)
		return error_prefix(error, "%s", path);
	TRY(elf_file_open(fd, path, &file));
	if (!file->sections.count)
		return error_new("%s is cut short, or has no sections", path);
	if (quest->needed && !debug_file_has(file, quest->needed))
		return NULL;
	if (!candidate_fits(quest, file))
		return error_hint(error_new("%s is the debug file of another build", path),
				  "install the one that matches the binary");
	quest->found = TAKE(file);
	return NULL;
}

static void quest_note(struct quest *quest, struct error *error)
{
	if (quest->fault)
		error_free(error);
	else
		quest->fault = error;
}

/* Frees `path`. A debug file proves whose it is, so the host's may serve for a container's. */
static void quest_try(struct quest *quest, char *path)
{
	AUTO_FREE char *plain = path;
	AUTO_FREE char *rooted = string_format("%s%s", quest->search->root, path);

	if (!quest->found && *quest->search->root)
		quest_note(quest, candidate_open(quest, rooted));
	if (!quest->found)
		quest_note(quest, candidate_open(quest, plain));
}

static void quest_try_build_id(struct quest *quest)
{
	AUTO(buffer) struct buffer hex = { 0 };

	if (quest->build_id.size < 2)
		return;
	for (size_t i = 0; i < quest->build_id.size; i++)
		buffer_printf(&hex, i ? "%02x" : "%02x/", quest->build_id.data[i]);
	quest_try(quest,
		  string_format(DEBUG_FOLDER "/.build-id/%.*s.debug", (int)hex.size, hex.data));
}

/* Asks debuginfod last. */
static struct error *quest_end(struct quest *quest, struct elf_file **ret)
{
	AUTO_FREE char *fetched = NULL;

	if (!quest->found && !quest->search->offline)
		quest_note(quest,
			   debuginfod_fetch(DEBUGINFOD_DEBUG_FILE, quest->build_id, &fetched));
	if (fetched)
		quest_note(quest, candidate_open(quest, fetched));
	if (!quest->found)
		return quest->fault;
	error_free(quest->fault);
	*ret = quest->found;
	return NULL;
}

/* With its last slash. */
static char *folder_of(const char *path)
{
	return string_format("%.*s", (int)(basename(path) - path), path);
}

static void quest_try_link(struct quest *quest, const char *path, const char *link)
{
	AUTO_FREE char *folder = folder_of(path);

	quest_try(quest, string_format("%s%s", folder, link));
	quest_try(quest, string_format("%s.debug/%s", folder, link));
	quest_try(quest, string_format(DEBUG_FOLDER "%s%s", folder, link));
	/* Some packages still think that /usr/lib is /lib. */
	if (!strncmp(folder, "/usr/", strlen("/usr/")))
		quest_try(quest, string_format(DEBUG_FOLDER "%s%s", folder + strlen("/usr"), link));
}

struct error *debug_file_find(const struct debug_search *search, const struct elf_file *file,
			      const char *needed, struct elf_file **ret)
{
	struct quest quest = { search, file->build_id, .needed = needed };
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &quest.crc);

	quest_try_build_id(&quest);
	if (link)
		quest_try_link(&quest, file->path, link);
	if (file->build_id.size) {
		quest_try(&quest, string_format(DEBUG_FOLDER "%s.debug", file->path));
		quest_try(&quest, string_format(DEBUG_FOLDER "%s", file->path));
	}
	if (search->suggested && !quest.found && (link || file->build_id.size))
		quest_note(&quest, candidate_open(&quest, search->suggested));
	return quest_end(&quest, ret);
}

struct error *debug_file_find_shared(const struct debug_search *search, const struct elf_file *file,
				     struct elf_file **ret)
{
	struct cursor link = { section_bytes(elf_file_section(file, ".gnu_debugaltlink")) };
	const char *name = cursor_string(&link);
	struct quest quest = { search, link.rest };

	if (!quest.build_id.size)
		return NULL;
	quest_try_build_id(&quest);
	if (*name == '/') {
		quest_try(&quest, string_format("%s", name));
	} else {
		/* It is relative to the file itself, and not to a link in .build-id. */
		AUTO_FREE char *real = realpath(file->path, NULL);
		AUTO_FREE char *folder = folder_of(real ?: file->path);
		quest_try(&quest, string_format("%s%s", folder, name));
	}
	TRY(quest_end(&quest, ret));
	if (!quest.found)
		return error_hint(error_new("part of its DWARF is in %s, which is missing", name),
				  "install that file, or set DEBUGINFOD_URLS");
	return NULL;
}
