/*
 * One ELF file, with whatever debug files belong to it. Each part is read when it is first asked
 * for. Addresses are the file's own virtual ones. One thread uses an object.
 *
 * An object holds one descriptor. Files are read, never mapped, so one that is overwritten does no
 * harm: the parts that were read stay true, and the others are missing.
 */
#pragma once

#include "base/build_id.h"
#include "binary/symbols.h"

struct object;

/*
 * Takes over `fd`, even on failure. `path` is for messages and for finding debug files, which are
 * looked for under `root` ("" for none), then under /, and are used only if they are of this build.
 */
struct error *object_open(int fd, const char *path, const char *root,
			  struct object **ret) MUST_CHECK;
void object_free(struct object *object);
DEFINE_CLEANUP(object, struct object, object_free)

const struct build_id *object_build_id(const struct object *object);
/* It stays the object's. */
int object_fd(const struct object *object);

/* One more path at which its debug file may be. Call it before any part is read. */
void object_suggest_debug_file(struct object *object, const char *path);
/* Keeps it from asking debuginfod, for a caller that cannot wait. */
void object_stay_offline(struct object *object);

/* Why the parts read so far lack names or lines that they should have; or NULL. */
const struct error *object_warning(const struct object *object);

/* Where a byte of the file is loaded. False if it is not. */
bool object_address(const struct object *object, uint64_t file_offset, uint64_t *ret);
/* The same for the start of a mapping of its code, which may lie in another segment. */
bool object_code_start(const struct object *object, uint64_t file_offset, uint64_t size,
		       uint64_t *ret);

/* Where in the file a loaded byte comes from. False if from nowhere, as in .bss. */
bool object_offset(const struct object *object, uint64_t address, uint64_t *ret);

/* From symtab, dynsym, the PLT, MiniDebugInfo and a debug file. Never NULL. */
const struct symbols *object_symbols(struct object *object);

/* Whether those have been read; and with `bare`, whether it has proved to have no DWARF. */
bool object_is_read(const struct object *object, bool bare);

struct source_frame {
	const char *function; /* as the linker would have it, where that is known; or NULL */
	const char *file;     /* or NULL */
	unsigned line;
};

/*
 * The functions inlined at an address, innermost first, and last the one that holds them all.
 * Returns how many: none without debug information. The strings live as long as the object; the
 * array, until the next call.
 */
size_t object_source(struct object *object, uint64_t address, const struct source_frame **ret);
