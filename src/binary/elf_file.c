#include "binary/elf_file.h"

#include <fnmatch.h>
#include <libdeflate.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>

#include "base/buffer.h"

enum {
	COMPRESSED_BY_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 */
	EMBEDDED_LIMIT = 256 << 20,
	INFLATED_LIMIT = 256 << 20, /* for all of a file's sections, plus so many times its size */
	INFLATED_TIMES = 64,
	NOTES_LIMIT = 1 << 20,
	NOTE_SEGMENTS_LIMIT = 8,
};

static bool section_has_contents(const struct section *section)
{
	return section->header.sh_type != SHT_NOBITS && section->header.sh_type != SHT_NULL &&
	       section->header.sh_size;
}

/* Sections that overlap could claim any amount of memory, so together they get the file's size. */
static void sections_list(struct elf_file *file, uint64_t room)
{
	size_t count = 0, names = 0;

	elf_getshdrnum(file->elf, &count);
	elf_getshdrstrndx(file->elf, &names);
	for (size_t i = 0; i < count; i++) {
		struct section section = { elf_getscn(file->elf, i) };
		if (!gelf_getshdr(section.handle, &section.header))
			return;
		section.name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
		if (section_has_contents(&section) && section.header.sh_size > room)
			section_hide(&section);
		room -= section_has_contents(&section) ? section.header.sh_size : 0;
		*VECTOR_ADD(&file->sections) = section;
	}
}

static struct bytes notes_build_id(Elf_Data *notes)
{
	size_t name, value;
	GElf_Nhdr note;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &value));) {
		const uint8_t *bytes = notes->d_buf;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU))
			return (struct bytes){ bytes + value, note.n_descsz };
	}
	return (struct bytes){ 0 };
}

/* Segments are the last resort: those of a debug file describe another file. */
static struct bytes build_id_find(const struct elf_file *file)
{
	struct bytes id = { 0 };
	GElf_Phdr segment;

	VECTOR_EACH(section, &file->sections)
		if (!id.size && section->header.sh_type == SHT_NOTE &&
		    section->header.sh_size < NOTES_LIMIT)
			id = notes_build_id(elf_getdata(section->handle, NULL));
	for (int i = 0, tried = 0; !id.size && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_filesz < NOTES_LIMIT &&
		    tried++ < NOTE_SEGMENTS_LIMIT)
			id = notes_build_id(elf_getdata_rawchunk(
				file->elf, (int64_t)segment.p_offset, segment.p_filesz,
				segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	return id;
}

static struct error *headers_read(struct elf_file *file, uint64_t size)
{
	if (!gelf_getehdr(file->elf, &file->header))
		return error_new("%s is not an ELF file", file->path);
	file->room_to_inflate = INFLATED_LIMIT + size * INFLATED_TIMES;
	sections_list(file, size);
	file->build_id = build_id_find(file);
	return NULL;
}

struct error *elf_file_open(int fd, const char *path, struct elf_file **ret)
{
	AUTO(elf_file) struct elf_file *file = NEW(struct elf_file);

	file->fd = fd;
	file->path = string_format("%s", path);
	if (fstat(fd, &file->opened))
		return error_errno("cannot read %s", path);
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, ELF_C_READ, NULL);
	TRY(headers_read(file, file->opened.st_size));
	*ret = TAKE(file);
	return NULL;
}

static bool xz_inflate(struct bytes packed, struct buffer *out)
{
	lzma_stream stream = { .next_in = packed.data, .avail_in = packed.size };
	lzma_ret status = lzma_stream_decoder(&stream, EMBEDDED_LIMIT, 0);

	while (status == LZMA_OK && out->size < EMBEDDED_LIMIT) {
		stream.avail_out = 1 << 16;
		stream.next_out = (uint8_t *)buffer_reserve(out, stream.avail_out);
		status = lzma_code(&stream, LZMA_FINISH);
		out->size = stream.total_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

struct error *elf_file_open_embedded(struct elf_file *outer, struct elf_file **ret)
{
	const struct section *section = elf_file_section(outer, ".gnu_debugdata");
	if (!section)
		return NULL;

	AUTO(elf_file) struct elf_file *file = NEW(struct elf_file);
	AUTO(buffer) struct buffer image = { 0 };
	file->fd = -1;
	file->path = string_format("the .gnu_debugdata of %s", outer->path);
	if (!xz_inflate(section_bytes(section), &image))
		return image.size < EMBEDDED_LIMIT
			       ? error_new("%s is damaged", file->path)
			       : error_new("%s holds more than the limit of %d MB", file->path,
					   EMBEDDED_LIMIT >> 20);
	file->elf = elf_memory(image.data, image.size);
	*VECTOR_ADD(&file->inflated) = TAKE(image.data);
	TRY(headers_read(file, image.size));
	file->room_to_inflate = INFLATED_LIMIT; /* its size has been multiplied once already */
	*ret = TAKE(file);
	return NULL;
}

void elf_file_free(struct elf_file *file)
{
	elf_end(file->elf);
	fd_cleanup(&file->fd);
	VECTOR_EACH(memory, &file->inflated)
		free(*memory);
	free(file->inflated.items);
	free(file->sections.items);
	free(file->path);
	free(file);
}

struct error *elf_file_check(const struct elf_file *file)
{
	struct stat now;

	if (fstat(file->fd, &now) || (now.st_size == file->opened.st_size &&
				      now.st_mtim.tv_sec == file->opened.st_mtim.tv_sec &&
				      now.st_mtim.tv_nsec == file->opened.st_mtim.tv_nsec))
		return NULL;
	return error_new("%s was overwritten while it was in use", file->path);
}

void elf_file_finish(struct elf_file *file)
{
	elf_cntl(file->elf, ELF_C_FDDONE);
	fd_cleanup(&file->fd);
}

struct section *elf_file_section(const struct elf_file *file, const char *name)
{
	VECTOR_EACH(section, &file->sections)
		if (!strcmp(section->name, name) && section_has_contents(section))
			return section;
	return NULL;
}

struct section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
	VECTOR_EACH(section, &file->sections)
		if (section->header.sh_type == type && section_has_contents(section))
			return section;
	return NULL;
}

struct section *elf_file_section_at(const struct elf_file *file, size_t number)
{
	return number < file->sections.count && section_has_contents(&file->sections.items[number])
		       ? &file->sections.items[number]
		       : NULL;
}

struct bytes section_bytes(const struct section *section)
{
	const Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

void section_hide(struct section *section)
{
	section->header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section->handle, &section->header);
}

DEFINE_CLEANUP(inflater, struct libdeflate_decompressor, libdeflate_free_decompressor)

static bool bytes_inflate(uint32_t method, struct bytes packed, void *plain, size_t size)
{
	if (method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(plain, size, packed.data, packed.size) == size;

	AUTO(inflater) struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	return method == ELFCOMPRESS_ZLIB && inflater &&
	       !libdeflate_zlib_decompress(inflater, packed.data, packed.size, plain, size, NULL);
}

/*
 * libelf knows zstd only from 0.189, and takes three times as long over zlib. So the section is
 * made to look as if it had never been packed, in both of libelf's views: libdw reads the converted
 * one or the raw one, depending on its version.
 */
static bool contents_inflate(struct elf_file *file, struct section *section, GElf_Chdr packing)
{
	file->room_to_inflate -= packing.ch_size;

	Elf_Data *data = elf_getdata(section->handle, NULL);
	Elf_Data *raw = elf_rawdata(section->handle, NULL);
	size_t size = packing.ch_size, skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	struct bytes packed = { (uint8_t *)data->d_buf + skipped, data->d_size - skipped };
	void *plain = *VECTOR_ADD(&file->inflated) = malloc(size ?: 1);
	if (!plain || !bytes_inflate(packing.ch_type, packed, plain, size))
		return false;
	raw->d_buf = data->d_buf = plain;
	raw->d_size = data->d_size = section->header.sh_size = size;
	raw->d_type = data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return gelf_update_shdr(section->handle, &section->header);
}

bool section_is_link(const struct section *section)
{
	return !fnmatch("?(.gnu.debuglto_).?(z)@(gnu_debugaltlink|debug_sup)?(.dwo)", section->name,
			FNM_EXTMATCH);
}

static struct error *inflation_refuse(const struct elf_file *file, const struct section *section)
{
	return error_new(
		"cannot inflate the %s of %s: the limit is %d MB plus %d times the file's size",
		section->name, file->path, INFLATED_LIMIT >> 20, INFLATED_TIMES);
}

/* 0 if it is not compressed, by ELF's own method or by GNU's older one. */
static uint64_t section_inflated_size(const struct section *section)
{
	GElf_Chdr packing;
	uint64_t size;

	if (!section_has_contents(section))
		return 0;
	if (section->header.sh_flags & SHF_COMPRESSED)
		return gelf_getchdr(section->handle, &packing) ? packing.ch_size : 0;

	struct bytes bytes = section_bytes(strncmp(section->name, ".z", 2) ? NULL : section);
	if (bytes.size < 4 + sizeof size || memcmp(bytes.data, "ZLIB", 4) != 0)
		return 0;
	memcpy(&size, bytes.data + 4, sizeof size);
	return be64toh(size);
}

struct error *elf_file_check_inflation(const struct elf_file *file)
{
	uint64_t room = file->room_to_inflate;

	VECTOR_EACH(section, &file->sections)
		if (__builtin_sub_overflow(room, section_inflated_size(section), &room))
			return inflation_refuse(file, section);
	return NULL;
}

struct error *elf_file_check_alone(const struct elf_file *file)
{
	VECTOR_EACH(section, &file->sections)
		if (section_is_link(section))
			return error_new("%s links to yet another file, which a .dwo or a kernel "
					 "module may not",
					 file->path);
	return elf_file_check_inflation(file);
}

struct error *section_inflate(struct elf_file *file, struct section *section)
{
	GElf_Chdr packing;

	if (!(section->header.sh_flags & SHF_COMPRESSED) || !section_has_contents(section))
		return NULL;

	bool is_sound = gelf_getchdr(section->handle, &packing);
	bool is_too_large = is_sound && packing.ch_size > file->room_to_inflate;
	if (is_sound && !is_too_large && contents_inflate(file, section, packing))
		return NULL;
	section_hide(section);
	if (is_too_large)
		return inflation_refuse(file, section);
	return error_new("cannot inflate the %s of %s: it is damaged", section->name, file->path);
}
