#include "binary/split_units.h"

#include <dwarf.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "binary/elf_file.h"

/* One that is missing, or is no ELF file, does no harm. */
static struct error *candidate_check(const char *path)
{
	AUTO(elf_file) struct elf_file *file = NULL;
	int fd = -1;

	if (access(path, R_OK))
		return NULL;

	struct error *error = file_open_regular(AT_FDCWD, path, 0, &fd);
	if (error)
		return error_prefix(error, "%s", path);
	error_free(elf_file_open(fd, path, &file));
	if (file && elf_file_section(file, ".gnu_debugaltlink"))
		return error_new("%s links to yet another file, which a .dwo may not", path);
	return NULL;
}

static const char *attribute_text(Dwarf_Die *entry, unsigned name)
{
	return dwarf_formstring(dwarf_attr(entry, name, &(Dwarf_Attribute){ 0 }));
}

static char *path_beside(const char *file, const char *path)
{
	return string_format("%.*s%s", *path == '/' ? 0 : (int)(basename(file) - file), file, path);
}

/* These are the places that libdw tries. From 0.191, a package comes first. */
static struct error *skeleton_check(Dwarf_Die *entry, const char *path)
{
	const char *name =
		attribute_text(entry, DW_AT_dwo_name) ?: attribute_text(entry, DW_AT_GNU_dwo_name) ?: "";
	const char *folder = attribute_text(entry, DW_AT_comp_dir);
	AUTO_FREE char *package = string_format("%s.dwp", path);
	AUTO_FREE char *near = path_beside(path, name);

	TRY(candidate_check(package));
	TRY(candidate_check(near));
	if (!folder || *name == '/')
		return NULL;

	AUTO_FREE char *inside = string_format("%s%s%s", folder, *folder ? "/" : "", name);
	AUTO_FREE char *built = path_beside(path, inside);
	return strcmp(built, near) != 0 ? candidate_check(built) : NULL;
}

struct error *split_units_check(Dwarf *dwarf, const char *path)
{
	Dwarf_Die entry;
	uint8_t type;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, NULL);)
		if (type == DW_UT_skeleton && entry.addr)
			TRY(skeleton_check(&entry, path));
	return NULL;
}
