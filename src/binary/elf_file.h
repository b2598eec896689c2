/*
 * For this folder alone: an ELF file and its sections.
 *
 * libelf copies each section when it is first asked for. A mapping would be quicker to make, but
 * whoever overwrote the file could then end us with SIGBUS, or change what was already checked.
 */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/vector.h"

struct section {
	Elf_Scn *handle;
	const char *name; /* never NULL */
	GElf_Shdr header;
};

struct elf_file {
	Elf *elf;
	char *path;
	int fd; /* or -1 */
	struct stat opened;
	GElf_Ehdr header;
	VECTOR(struct section) sections; /* by their numbers */
	struct bytes build_id;		 /* whole, or of size 0 */
	VECTOR(void *) inflated;
	uint64_t room_to_inflate;
};

/* Takes over `fd`, even on failure. */
struct error *elf_file_open(int fd, const char *path, struct elf_file **ret) MUST_CHECK;
/* The file that .gnu_debugdata holds. Leaves *ret alone if there is no such section. */
struct error *elf_file_open_embedded(struct elf_file *outer, struct elf_file **ret) MUST_CHECK;
void elf_file_free(struct elf_file *file);
DEFINE_CLEANUP(elf_file, struct elf_file, elf_file_free)

/* Fails if the file has been written to since it was opened. Call it after reading. */
struct error *elf_file_check(const struct elf_file *file) MUST_CHECK;
/* Fails if its compressed sections are past the limit. For a file that libdw will inflate. */
struct error *elf_file_check_inflation(const struct elf_file *file) MUST_CHECK;
/* The same, and if it has a link. For a file that libdw will read without our help. */
struct error *elf_file_check_alone(const struct elf_file *file) MUST_CHECK;
/* Closes the descriptor. The sections that were read stay. */
void elf_file_finish(struct elf_file *file);

/* Each is NULL unless there is such a section, with contents. */
struct section *elf_file_section(const struct elf_file *file, const char *name);
struct section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
struct section *elf_file_section_at(const struct elf_file *file, size_t number);

/* Of size 0 if `section` is NULL or cannot be read. */
struct bytes section_bytes(const struct section *section);
/* Whether it names another file of DWARF, in any spelling. libdw would open that, and trust it. */
bool section_is_link(const struct section *section);
/* Makes libdw pass it over. */
void section_hide(struct section *section);
/* Does nothing to one that is not compressed. */
struct error *section_inflate(struct elf_file *file, struct section *section) MUST_CHECK;
