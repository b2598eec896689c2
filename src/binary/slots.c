#include "binary/slots.h"

#include <string.h>

#include "binary/elf_symbols.h"
#include "binary/parts.h"

static int slot_compare(const void *left, const void *right)
{
	return COMPARE(((const struct slot *)left)->address, ((const struct slot *)right)->address);
}

static void relocations_read(const struct elf_file *file, const struct section *relocations,
			     const GElf_Shdr *got, slot_list *slots)
{
	struct symbol_table table =
		symbol_table_read(file, elf_file_section_at(file, relocations->header.sh_link));
	Elf_Data *data = elf_getdata(relocations->handle, NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		uint32_t type = GELF_R_TYPE(relocation.r_info);
		struct slot slot = { relocation.r_offset };
		if (slot.address - got->sh_addr >= got->sh_size)
			continue;
		if (type == R_X86_64_RELATIVE)
			slot.value = relocation.r_addend;
		else if (type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT)
			slot.name =
				symbol_table_get(&table, GELF_R_SYM(relocation.r_info), &symbol);
		if (slot.value || (slot.name && *slot.name))
			*VECTOR_ADD(slots) = slot;
	}
}

/* Only x86-64 names a slot in one instruction. */
slot_list slots_read(struct object *object)
{
	const struct elf_file *file = object_file(object);
	slot_list slots = { 0 };

	if (file->header.e_machine != EM_X86_64 || !object_elf(object))
		return slots;
	VECTOR_EACH(got, &file->sections) {
		if (got != elf_file_section(file, ".got") &&
		    got != elf_file_section(file, ".got.plt"))
			continue;
		VECTOR_EACH(section, &file->sections)
			if (section->header.sh_type == SHT_RELA &&
			    section->header.sh_flags & SHF_ALLOC)
				relocations_read(file, section, &got->header, &slots);
	}
	VECTOR_SORT(&slots, slot_compare);
	return slots;
}

const struct slot *slots_find(const slot_list *slots, uint64_t address)
{
	return VECTOR_SEARCH(slots, &(struct slot){ address }, slot_compare);
}
