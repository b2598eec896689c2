#include "binary/exports.h"

#include <string.h>

#include "binary/elf_symbols.h"
#include "binary/parts.h"

/* .gnu.hash starts with a Bloom filter, in which each name that is defined sets two bits. */
static bool filter_admits(const struct elf_file *file, const char *name)
{
	const struct section *section = elf_file_section_of_type(file, SHT_GNU_HASH);
	unsigned bits = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32;
	struct {
		uint32_t buckets, first_symbol, words, shift;
	} head;
	uint32_t hash = 5381;
	uint64_t word = 0;

	if (!section ||
	    pread(file->fd, &head, sizeof head, (off_t)section->header.sh_offset) != sizeof head ||
	    !head.words)
		return true;
	for (; *name; name++)
		hash = hash * 33 + (uint8_t)*name;

	uint64_t at = section->header.sh_offset + sizeof head + hash / bits % head.words * bits / 8;
	return pread(file->fd, &word, bits / 8, (off_t)at) == bits / 8 &&
	       word >> hash % bits & word >> (hash >> head.shift % 32) % bits & 1;
}

bool object_export(const struct object *object, const char *name, struct exported *ret)
{
	const struct elf_file *file = object_file(object);
	if (!filter_admits(file, name))
		return false;

	struct symbol_table table =
		symbol_table_read(file, elf_file_section_of_type(file, SHT_DYNSYM));
	const char *each;
	GElf_Sym symbol;

	for (size_t i = 0; (each = symbol_table_get(&table, i, &symbol)); i++) {
		if (!symbol.st_shndx || symbol.st_shndx >= file->sections.count ||
		    strcmp(each, name) != 0)
			continue;
		const GElf_Shdr *section = &file->sections.items[symbol.st_shndx].header;
		*ret = (struct exported){ symbol.st_value, symbol.st_size,
					  symbol.st_value - section->sh_addr + section->sh_offset };
		return true;
	}
	return false;
}

bool object_function_at(const struct object *object, uint64_t offset, struct exported *ret)
{
	uint64_t address;

	if (!object_address(object, offset, &address))
		return false;

	struct function_bounds bounds = elf_function_bounds(object_file(object), address);
	*ret = (struct exported){ bounds.start, bounds.end - bounds.start,
				  offset - (address - bounds.start) };
	return bounds.start && bounds.end != UINT64_MAX;
}
