#include "binary/elf_symbols.h"

#include <dwarf.h>

#include "base/cursor.h"

/* The index in .eh_frame_hdr, which still tells where functions start when their names are gone. */
struct function_starts {
	uint64_t base;
	struct bytes pairs; /* of 32-bit distances from the base: to the code, and to its CFI */
};

struct gathering {
	struct symbols *symbols, *resolvers;
	bool has_symtab;
	struct function_starts starts;
};

struct symbol_table symbol_table_read(const struct elf_file *file, const struct section *section)
{
	if (!section)
		return (struct symbol_table){ 0 };

	struct bytes names = section_bytes(elf_file_section_at(file, section->header.sh_link));
	while (names.size && names.data[names.size - 1])
		names.size--;
	return (struct symbol_table){ elf_getdata(section->handle, NULL), names };
}

const char *symbol_table_get(const struct symbol_table *table, size_t number, GElf_Sym *ret)
{
	if (number > INT_MAX || !gelf_getsym(table->entries, (int)number, ret))
		return NULL;
	return ret->st_name < table->names.size ? (const char *)table->names.data + ret->st_name
						: "";
}

bool relocation_get(Elf_Data *data, int number, GElf_Rela *ret)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, number, ret);
	if (!gelf_getrel(data, number, &plain))
		return false;
	*ret = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

bool elf_symbols_are_whole(const struct elf_file *file)
{
	struct symbol_table table =
		symbol_table_read(file, elf_file_section_of_type(file, SHT_SYMTAB));
	GElf_Sym symbol;

	for (size_t i = 0; symbol_table_get(&table, i, &symbol); i++)
		if (symbol.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
			return true;
	return false;
}

static struct function_starts function_starts_read(const struct elf_file *file)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const struct section *section = elf_file_section(file, ".eh_frame_hdr");
	struct cursor cursor = { section_bytes(section) };
	struct bytes encodings = cursor_bytes(&cursor, sizeof usual);

	if (!section || !encodings.size || memcmp(encodings.data, usual, sizeof usual) != 0)
		return (struct function_starts){ 0 };
	cursor_u32(&cursor);
	return (struct function_starts){ section->header.sh_addr,
					 cursor_array(&cursor, cursor_u32(&cursor), 8) };
}

static struct function_bounds bounds_find(const struct function_starts *starts, uint64_t address)
{
	struct function_bounds bounds = { 0, UINT64_MAX };

	for (size_t low = 0, high = starts->pairs.size / 8; low < high;) {
		size_t middle = (low + high) / 2;
		int32_t distance;
		memcpy(&distance, starts->pairs.data + middle * 8, sizeof distance);
		if (starts->base + distance > address) {
			bounds.end = starts->base + distance;
			high = middle;
		} else {
			bounds.start = starts->base + distance;
			low = middle + 1;
		}
	}
	return bounds;
}

struct function_bounds elf_function_bounds(const struct elf_file *file, uint64_t address)
{
	struct function_starts starts = function_starts_read(file);

	return bounds_find(&starts, address);
}

/* How far code that has no size can go: never out of its section, or into another function. */
static uint64_t label_reach(const struct gathering *gathering, const GElf_Shdr *section,
			    uint64_t address)
{
	if (address - section->sh_addr >= section->sh_size)
		return 0;
	if (!gathering->has_symtab) /* a dynsym leaves code out, so anything may follow */
		return 1;
	return MIN(section->sh_addr + section->sh_size,
		   bounds_find(&gathering->starts, address).end) -
	       address;
}

static enum symbol_rank symbol_rank(const GElf_Sym *symbol)
{
	if (!symbol->st_size)
		return RANK_LABEL;
	if (GELF_ST_BIND(symbol->st_info) == STB_WEAK)
		return RANK_WEAK;
	return GELF_ST_BIND(symbol->st_info) == STB_GLOBAL ? RANK_GLOBAL : RANK_LOCAL;
}

/* Arm's "$x" and annobin's ".annobin_file.c" mark places, and name nothing. */
static bool symbol_is_wanted(const GElf_Sym *symbol, const char *name, const GElf_Shdr *section)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);

	if (!(section->sh_flags & SHF_ALLOC) ||
	    (!symbol->st_size && !(section->sh_flags & SHF_EXECINSTR)))
		return false;
	if (type == STT_NOTYPE)
		return *name && *name != '$' && *name != '.';
	return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT) && *name;
}

/* A number that is too large for a symbol lies in a table of its own. SIZE_MAX is no section. */
static size_t section_number(const GElf_Sym *symbol, size_t place, struct bytes large_numbers)
{
	struct cursor cursor = { large_numbers };

	if (symbol->st_shndx != SHN_XINDEX)
		return symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : SIZE_MAX;
	cursor_array(&cursor, place, sizeof(uint32_t));
	return cursor_u32(&cursor);
}

static void table_gather(struct gathering *gathering, const struct elf_file *file, uint32_t type)
{
	struct symbol_table table = symbol_table_read(file, elf_file_section_of_type(file, type));
	struct bytes large_numbers = section_bytes(
		type == SHT_SYMTAB ? elf_file_section_of_type(file, SHT_SYMTAB_SHNDX) : NULL);
	const char *name;
	GElf_Sym raw;

	for (size_t i = 0; (name = symbol_table_get(&table, i, &raw)); i++) {
		size_t number = section_number(&raw, i, large_numbers);
		if (number >= file->sections.count)
			continue;
		const GElf_Shdr *section = &file->sections.items[number].header;
		if (!symbol_is_wanted(&raw, name, section))
			continue;

		struct symbol symbol = { raw.st_value, raw.st_size, name };
		if (file->header.e_machine == EM_ARM && GELF_ST_TYPE(raw.st_info) == STT_FUNC)
			symbol.start &= ~UINT64_C(1); /* which marks Thumb code */
		if (!symbol.size)
			symbol.size = label_reach(gathering, section, symbol.start);
		symbols_add(gathering->symbols, symbol, symbol_rank(&raw));
		/* Of one rank, so that the plainest name wins. */
		if (GELF_ST_TYPE(raw.st_info) == STT_GNU_IFUNC)
			symbols_add(gathering->resolvers, symbol, RANK_GLOBAL);
	}
}

/* Or fewer, in a 32-bit file. */
static size_t table_count(const struct elf_file *file, uint32_t type)
{
	return section_bytes(elf_file_section_of_type(file, type)).size / sizeof(Elf64_Sym);
}

struct symbols *elf_symbols_read(const struct elf_file *file, const struct elf_file *extra)
{
	AUTO(symbols) struct symbols *resolvers = symbols_new();
	struct gathering gathering = { symbols_new(), resolvers,
				       extra || elf_file_section_of_type(file, SHT_SYMTAB) };

	if (gathering.has_symtab)
		gathering.starts = function_starts_read(file);
	symbols_reserve(gathering.symbols, table_count(file, SHT_SYMTAB) +
						   table_count(file, SHT_DYNSYM) +
						   (extra ? table_count(extra, SHT_SYMTAB) : 0));
	if (extra)
		table_gather(&gathering, extra, SHT_SYMTAB);
	table_gather(&gathering, file, SHT_SYMTAB);
	table_gather(&gathering, file, SHT_DYNSYM);
	symbols_index(resolvers);
	plt_symbols_add(gathering.symbols, file, resolvers);
	symbols_index(gathering.symbols);
	return gathering.symbols;
}
