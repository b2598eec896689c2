#include <string.h>

#include "binary/debug_file.h"
#include "binary/elf_symbols.h"
#include "binary/parts.h"

struct segment {
	uint64_t offset, size, address;
	bool is_code;
};

/* DWARF, and the file that was opened for it, unless that is the object's own. */
struct debug_info {
	struct elf_file *file;
	Dwarf *dwarf;
};

struct object {
	struct elf_file *file;
	struct build_id build_id;
	VECTOR(struct segment) segments;
	struct debug_search search;
	struct error *warning;

	struct symbols *symbols;
	struct elf_file *symbol_file; /* holds some of their names; or NULL */
	bool dwarf_sought, wants_locations;
	struct debug_info own, shared;
	struct object_readers readers;
};

struct error *object_open(int fd, const char *path, const char *root, struct object **ret)
{
	struct elf_file *file = NULL;
	GElf_Phdr segment;

	TRY(elf_file_open(fd, path, &file));
	struct object *object = *ret = NEW(struct object);
	object->file = file;
	object->search.root = string_format("%s", root);
	object->build_id.size = MIN(file->build_id.size, BUILD_ID_MAX);
	if (file->build_id.size)
		memcpy(object->build_id.bytes, file->build_id.data, object->build_id.size);
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			*VECTOR_ADD(&object->segments) =
				(struct segment){ segment.p_offset, segment.p_filesz,
						  segment.p_vaddr, segment.p_flags & PF_X };
	return NULL;
}

static void debug_info_drop(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	elf_file_cleanup(&info->file);
	*info = (struct debug_info){ 0 };
}

void object_free(struct object *object)
{
	if (object->readers.cfi)
		cfi_free(object->readers.cfi);
	if (object->readers.sources)
		sources_free(object->readers.sources);
	debug_info_drop(&object->own);
	debug_info_drop(&object->shared);
	symbols_cleanup(&object->symbols);
	elf_file_cleanup(&object->symbol_file);
	elf_file_free(object->file);
	error_free(object->warning);
	free(object->search.root);
	free(object->search.suggested);
	free(object->segments.items);
	free(object);
}

const struct build_id *object_build_id(const struct object *object)
{
	return &object->build_id;
}

int object_fd(const struct object *object)
{
	return object->file->fd;
}

const struct elf_file *object_file(const struct object *object)
{
	return object->file;
}

const char *object_path(const struct object *object)
{
	return object->file->path;
}

const char *object_root(const struct object *object)
{
	return object->search.root;
}

struct object_readers *object_readers(struct object *object)
{
	return &object->readers;
}

void object_suggest_debug_file(struct object *object, const char *path)
{
	free(object->search.suggested);
	object->search.suggested = string_format("%s", path);
}

void object_stay_offline(struct object *object)
{
	object->search.offline = true;
}

const struct error *object_warning(const struct object *object)
{
	return object->warning;
}

bool object_note(struct object *object, struct error *error)
{
	bool fine = !error;

	if (object->warning)
		error_free(error);
	else
		object->warning = error;
	return fine;
}

Elf *object_elf(const struct object *object)
{
	AUTO(error) struct error *overwritten = elf_file_check(object->file);

	if (overwritten) /* so that no section comes from the new contents */
		elf_cntl(object->file->elf, ELF_C_FDDONE);
	return object->file->elf;
}

bool object_address(const struct object *object, uint64_t file_offset, uint64_t *ret)
{
	VECTOR_EACH(segment, &object->segments) {
		if (file_offset - segment->offset < segment->size) {
			*ret = file_offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool object_offset(const struct object *object, uint64_t address, uint64_t *ret)
{
	VECTOR_EACH(segment, &object->segments) {
		if (address - segment->address < segment->size) {
			*ret = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

bool object_code_start(const struct object *object, uint64_t file_offset, uint64_t size,
		       uint64_t *ret)
{
	VECTOR_EACH(segment, &object->segments) {
		if (segment->is_code && segment->offset < file_offset + size &&
		    file_offset < segment->offset + segment->size) {
			*ret = file_offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

const struct symbols *object_symbols(struct object *object)
{
	struct elf_file *file = object->file, **extra = &object->symbol_file;

	if (object->symbols)
		return object->symbols;
	if (!file->sections.count)
		object_note(object, error_new("%s is cut short, or has no sections", file->path));
	if (!elf_symbols_are_whole(file)) {
		object_note(object, debug_file_find(&object->search, file, "symtab", extra));
		if (!*extra)
			object_note(object, elf_file_open_embedded(file, extra));
	}
	object->symbols = elf_symbols_read(file, *extra);
	if (!object_note(object, elf_file_check(file) ?: *extra ? elf_file_check(*extra) : NULL)) {
		symbols_free(object->symbols);
		object->symbols = symbols_new();
	}
	if (*extra)
		elf_file_finish(*extra);
	return object->symbols;
}

/* libdw would read and inflate these too, though names and lines need none. */
static bool section_is_unwanted(const struct object *object, const struct section *section)
{
	static const char *const names[] = {
		".debug_loc",	       ".debug_loclists",     ".debug_macinfo",
		".debug_macro",	       ".debug_pubnames",     ".debug_pubtypes",
		".debug_gnu_pubnames", ".debug_gnu_pubtypes", ".debug_names",
	};

	if (object->wants_locations && !strncmp(section->name, ".debug_loc", strlen(".debug_loc")))
		return false;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(section->name, names[i]))
			return true;
	return false;
}

static void debug_info_read(struct object *object, struct debug_info *info)
{
	struct elf_file *file = info->file ?: object->file;

	VECTOR_EACH(section, &file->sections)
		if (section_is_link(section) || section_is_unwanted(object, section))
			section_hide(section);
		else if (!strncmp(section->name, ".debug_", strlen(".debug_")))
			object_note(object, section_inflate(file, section));
	if (object_note(object, elf_file_check_inflation(file)))
		info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!object_note(object, elf_file_check(file)))
		debug_info_drop(info);
	else if (!info->dwarf && (info->file || debug_file_has(file, "debug_info")))
		object_note(object, error_new("cannot read the DWARF of %s: %s", file->path,
					      dwarf_errmsg(-1)));
	if (info->file)
		elf_file_finish(info->file);
}

/* libdw looks up references to a DWARF 5 supplement in the wrong file, and so finds wrong names. */
static struct error *supplement_refuse(const struct elf_file *file)
{
	if (!elf_file_section(file, ".debug_sup"))
		return NULL;
	return error_hint(
		error_new("the DWARF of %s has a .debug_sup, which cannot be read", file->path),
		"run dwz without --dwarf-5");
}

const struct elf_file *object_symbol_file(struct object *object)
{
	object_symbols(object);
	return object->symbol_file;
}

struct error *object_check_alone(const struct object *object)
{
	return elf_file_check_alone(object->file);
}

Dwarf *object_dwarf_with_locations(struct object *object)
{
	object->wants_locations = true;
	return object_dwarf(object);
}

bool object_is_read(const struct object *object, bool bare)
{
	return object->symbols && (!bare || (object->dwarf_sought && !object->own.dwarf));
}

Dwarf *object_dwarf(struct object *object)
{
	struct debug_info *own = &object->own, *shared = &object->shared;

	if (object->dwarf_sought)
		return own->dwarf;
	object->dwarf_sought = true;
	if (!debug_file_has(object->file, "debug_info"))
		object_note(object, debug_file_find(&object->search, object->file, "debug_info",
						    &own->file));

	const struct elf_file *holder = own->file ?: object->file;
	if (!object_note(object, supplement_refuse(holder))) {
		debug_info_drop(own);
		return NULL;
	}
	if (debug_file_has(holder, "debug_info")) /* strip leaves the link to a dwz file behind */
		object_note(object, debug_file_find_shared(&object->search, holder, &shared->file));
	debug_info_read(object, own);
	if (shared->file)
		debug_info_read(object, shared);
	if (own->dwarf && shared->dwarf)
		dwarf_setalt(own->dwarf, shared->dwarf);
	return own->dwarf;
}
