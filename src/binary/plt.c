/*
 * Names for the stubs that calls to other objects pass through. Linkers lay them out as they like,
 * so each is decoded: it jumps through a slot, and the slot's relocation says where to.
 */
#include "base/cursor.h"
#include "base/map.h"
#include "binary/elf_symbols.h"

struct stub {
	uint64_t start, size, slot;
};

struct plt {
	const struct elf_file *file;
	const struct architecture *architecture;
	uint64_t got; /* what i386 code keeps in %ebx */
	VECTOR(struct stub) stubs;
	struct map unnamed; /* the stubs, by slot */
};

struct architecture {
	uint16_t machine;
	uint32_t jump_slot, global_data, indirect; /* its relocations */
	unsigned alignment;
	/* Fills in the size and the slot, if `code` begins with a stub. */
	bool (*decode)(const struct plt *plt, struct cursor code, struct stub *stub);
};

static bool code_skip(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return code->rest.size >= size && !memcmp(code->rest.data, bytes, size) &&
	       cursor_bytes(code, size).size;
}

static bool x86_decode(const struct plt *plt, struct cursor code, struct stub *stub)
{
	bool wide = plt->file->header.e_machine == EM_X86_64;
	const uint8_t *first = code.rest.data;

	code_skip(&code, wide ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb"); /* endbr */
	if (code_skip(&code, "\x41\xbb"))				  /* mov $number, %r11d */
		cursor_u32(&code);
	code_skip(&code, "\xf2"); /* bnd */

	bool from_got = !wide && code_skip(&code, "\xff\xa3"); /* jmp *distance(%ebx) */
	if (!from_got && !code_skip(&code, "\xff\x25"))	       /* jmp *slot */
		return false;
	int32_t distance = CURSOR_READ(&code, int32_t);
	stub->slot = wide ? stub->start + (code.rest.data - first) + distance
			  : (uint32_t)((from_got ? plt->got : 0) + distance);
	bool padded = code_skip(&code, "\x66\x90") || code_skip(&code, "\x90");
	stub->size = padded && code.rest.data - first == 8 ? 8 : 16;
	return !code.overrun;
}

static bool arm64_decode(const struct plt *plt, struct cursor code, struct stub *stub)
{
	static const uint32_t bti_c = 0xd503245f, adrp_x16 = 0x90000010, ldr_x17_x16 = 0xf9400211,
			      br_x17 = 0xd61f0220;
	uint64_t at = stub->start;
	uint32_t page = cursor_u32(&code);

	if (page == bti_c) {
		page = cursor_u32(&code);
		at += 4;
	}
	uint32_t load = cursor_u32(&code);
	if ((page & 0x9f00001f) != adrp_x16 || (load & 0xffc003ff) != ldr_x17_x16)
		return false;

	uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
	pages -= pages >> 20 << 21; /* its sign */
	stub->slot = ((at >> 12) + pages) * 4096 + (load >> 10 & 0xfff) * 8;
	/* An add comes next, and perhaps an authentication. */
	for (stub->size = at - stub->start + 12; stub->size <= 24; stub->size += 4)
		if (cursor_u32(&code) == br_x17)
			return true;
	return false;
}

static const struct architecture architectures[] = {
	{ EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, 8, x86_decode },
	{ EM_386, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE, 8, x86_decode },
	{ EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, 4,
	  arm64_decode },
};

static void stubs_decode(struct plt *plt, const struct section *section)
{
	struct cursor code = { section_bytes(section) };

	for (size_t size = code.rest.size; code.rest.size;) {
		struct stub stub = { section->header.sh_addr + size - code.rest.size };
		bool found = plt->architecture->decode(plt, code, &stub);
		if (found)
			*VECTOR_ADD(&plt->stubs) = stub;
		cursor_bytes(&code, found ? stub.size : plt->architecture->alignment);
	}
}

/* i386 keeps a relocation's addend in the slot itself. */
static uint32_t slot_read(const struct elf_file *file, uint64_t slot)
{
	VECTOR_EACH(section, &file->sections) {
		if (!(section->header.sh_flags & SHF_WRITE) ||
		    section->header.sh_type != SHT_PROGBITS ||
		    slot - section->header.sh_addr >= section->header.sh_size)
			continue;
		struct cursor slots = { section_bytes(section) };
		cursor_bytes(&slots, slot - section->header.sh_addr);
		return cursor_u32(&slots);
	}
	return 0;
}

static const char *resolver_name(const struct plt *plt, const GElf_Rela *relocation,
				 const struct symbols *resolvers)
{
	uint64_t address =
		(uint64_t)relocation->r_addend ?: slot_read(plt->file, relocation->r_offset);
	const struct symbol *resolver = symbols_find(resolvers, address);

	return resolver && resolver->start == address ? resolver->name : NULL;
}

static void stubs_name(struct plt *plt, const struct section *relocations,
		       const struct symbols *resolvers, struct symbols *symbols)
{
	enum {
		NAME_LIMIT = 4096 /* any number of stubs may share one name, and each copies it */
	};
	const struct architecture *architecture = plt->architecture;
	struct symbol_table table = symbol_table_read(
		plt->file, elf_file_section_at(plt->file, relocations->header.sh_link));
	Elf_Data *data = elf_getdata(relocations->handle, NULL);
	GElf_Rela relocation;
	GElf_Sym target;

	for (int i = 0; data && plt->unnamed.count && relocation_get(data, i, &relocation); i++) {
		uint32_t type = GELF_R_TYPE(relocation.r_info);
		if (type != architecture->jump_slot && type != architecture->global_data &&
		    type != architecture->indirect)
			continue;
		const struct stub *stub = map_remove(&plt->unnamed, relocation.r_offset);
		if (!stub)
			continue;
		const char *name =
			type == architecture->indirect
				? resolver_name(plt, &relocation, resolvers)
				: symbol_table_get(&table, GELF_R_SYM(relocation.r_info), &target);
		if (!name || !*name || strnlen(name, NAME_LIMIT) == NAME_LIMIT)
			continue;
		name = symbols_keep(symbols,
				    string_format("%.*s@plt", (int)strcspn(name, "@"), name));
		symbols_add(symbols, (struct symbol){ stub->start, stub->size, name }, RANK_GLOBAL);
	}
}

void plt_symbols_add(struct symbols *symbols, const struct elf_file *file,
		     const struct symbols *resolvers)
{
	static const char *const code[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	/* The last two are long, and are read only if a stub is still without a name. */
	static const char *const relocations[] = { ".rela.plt", ".rel.plt",  ".rela.iplt",
						   ".rel.iplt", ".rela.dyn", ".rel.dyn" };
	const struct section *got =
		elf_file_section(file, ".got.plt") ?: elf_file_section(file, ".got");
	struct plt plt = { .file = file, .got = got ? got->header.sh_addr : 0 };
	const struct section *section;

	for (size_t i = 0; i < COUNT_OF(architectures); i++)
		if (architectures[i].machine == file->header.e_machine)
			plt.architecture = &architectures[i];
	if (!plt.architecture)
		return;
	for (size_t i = 0; i < COUNT_OF(code); i++)
		if ((section = elf_file_section(file, code[i])))
			stubs_decode(&plt, section);
	VECTOR_EACH(stub, &plt.stubs)
		map_put(&plt.unnamed, stub->slot, stub);
	for (size_t i = 0; plt.unnamed.count && i < COUNT_OF(relocations); i++)
		if ((section = elf_file_section(file, relocations[i])))
			stubs_name(&plt, section, resolvers, symbols);
	map_cleanup(&plt.unnamed);
	free(plt.stubs.items);
}
