#include "binary/linkage.h"

#include <string.h>

#include "binary/elf_symbols.h"
#include "binary/parts.h"

static void table_add(const struct elf_file *file, uint32_t kind, function_symbols *functions)
{
	struct symbol_table table = symbol_table_read(file, elf_file_section_of_type(file, kind));
	const char *name;
	GElf_Sym raw;

	for (size_t i = 0; (name = symbol_table_get(&table, i, &raw)); i++) {
		unsigned type = GELF_ST_TYPE(raw.st_info);
		if ((type == STT_FUNC || type == STT_GNU_IFUNC) && raw.st_shndx != SHN_UNDEF &&
		    *name)
			*VECTOR_ADD(functions) =
				(struct function_symbol){ { raw.st_value, raw.st_size, name },
							  GELF_ST_BIND(raw.st_info) == STB_LOCAL,
							  type == STT_GNU_IFUNC };
	}
}

void object_functions(struct object *object, function_symbols *functions)
{
	const struct elf_file *extra = object_symbol_file(object);

	if (extra)
		table_add(extra, SHT_SYMTAB, functions);
	table_add(object_file(object), SHT_SYMTAB, functions);
	table_add(object_file(object), SHT_DYNSYM, functions);
}

bool object_variable_slot(struct object *object, const char *name, uint64_t *ret)
{
	const struct elf_file *file = object_file(object);
	const struct section *section =
		elf_file_section(file, ".rela.dyn") ?: elf_file_section(file, ".rel.dyn");
	struct symbol_table table =
		symbol_table_read(file, elf_file_section_of_type(file, SHT_DYNSYM));
	/* i386 has x86-64's number for it. */
	unsigned kind =
		file->header.e_machine == EM_AARCH64 ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT;
	Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && relocation_get(data, i, &relocation); i++) {
		if (GELF_R_TYPE(relocation.r_info) == kind &&
		    !strcmp(symbol_table_get(&table, GELF_R_SYM(relocation.r_info), &symbol) ?: "",
			    name)) {
			*ret = relocation.r_offset;
			return true;
		}
	}
	return false;
}

const GElf_Ehdr *object_header(const struct object *object)
{
	return &object_file(object)->header;
}

bool object_has_section(const struct object *object, const char *name)
{
	return elf_file_section(object_file(object), name);
}

bool object_code_segment(const struct object *object, size_t number, GElf_Phdr *ret)
{
	for (int i = 0; gelf_getphdr(object_file(object)->elf, i, ret); i++)
		if (ret->p_type == PT_LOAD && ret->p_flags & PF_X && !number--)
			return true;
	return false;
}

Dwarf_CFI *object_frames(struct object *object)
{
	return dwarf_getcfi_elf(object_elf(object));
}
