/*
 * The .dwo and .dwp files of split DWARF.
 *
 * Only libdw can join one to its skeleton, and it takes no descriptor and has no callback: it opens
 * whatever path the binary names, and maps it. No check made beforehand would hold, since the owner
 * of the file can exchange it meanwhile. So this program has an open() of its own, which the
 * dynamic linker prefers to libc's. While libdw is searching, that gives it a checked and private
 * copy.
 */
#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/file.h"
#include "binary/parts.h"

#define COPIES_LIMIT_GB 4

static _Atomic uint64_t copied_bytes;
/* Whose unit this thread is searching for; or NULL. */
static _Thread_local struct object *searcher;

static struct error *copy_make(const char *path, int *ret)
{
	AUTO_CLOSE int original = -1, copy = -1;
	struct stat file;

	TRY(file_open_regular(AT_FDCWD, path, 0, &original));
	if (fstat(original, &file) || copied_bytes + file.st_size > (uint64_t)COPIES_LIMIT_GB << 30)
		return error_new("it takes split DWARF over the limit of %d GB", COPIES_LIMIT_GB);
	copied_bytes += file.st_size;
	copy = memfd_create("split DWARF", MFD_CLOEXEC);
	for (off_t at = 0, sent = 1; sent && at < file.st_size;)
		if ((sent = sendfile(copy, original, &at, file.st_size - at)) < 0)
			return error_errno("cannot copy it into memory");
	*ret = copy;
	copy = -1;
	return NULL;
}

static struct error *candidate_open(const char *path, int *ret)
{
	AUTO(elf_file) struct elf_file *file = NULL;
	int copy = -1;
	struct error *error = copy_make(path, &copy);

	if (error)
		return error_prefix(error, "%s", path);
	TRY(elf_file_open(copy, path, &file));
	TRY(elf_file_check_alone(file));
	*ret = file->fd;
	file->fd = -1;
	return NULL;
}

/* sonde's own calls are to open64(), as it is built for large files. */
int open_for_libraries(const char *path, int flags, ...) __asm__("open");

int open_for_libraries(const char *path, int flags, ...)
{
	struct object *object = TAKE(searcher);
	int fd = -1;
	va_list rest;

	if (object) {
		if (!access(path, F_OK)) /* most places that are tried have nothing */
			object_note(object, candidate_open(path, &fd));
		searcher = object;
		errno = ENOENT;
		return fd;
	}
	va_start(rest, flags);
	mode_t mode =
		flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	return open64(path, flags, mode);
}

Dwarf_Die object_unit_contents(struct object *object, Dwarf_Die unit)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	dwarf_cu_info(unit.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
	if (type != DW_UT_skeleton)
		return unit;
	searcher = object;
	dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	searcher = NULL;
	return split.addr ? split : unit;
}
