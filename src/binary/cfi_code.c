/* Code that is known by its bytes: trampolines. */
#include <gelf.h>

#include "binary/cfi_rule.h"
#include "binary/parts.h"

#define PAGE 4096

/* With enough of the next one that no instruction is cut short. NULL if it holds no code. */
static Elf_Data *page_read(Elf *elf, uint64_t address, uint64_t page)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t rest = segment.p_vaddr + segment.p_filesz - page;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    address - segment.p_vaddr < segment.p_filesz)
			return elf_getdata_rawchunk(
				elf, (int64_t)(page - segment.p_vaddr + segment.p_offset),
				MIN(rest, PAGE + 16), ELF_T_BYTE);
	}
	return NULL;
}

struct cursor code_at(struct code *code, uint64_t address)
{
	uint64_t page = address - address % PAGE;
	Elf_Data *data = map_get(&code->pages, page);

	if (!data && (data = page_read(object_elf(code->object), address, page)))
		map_put(&code->pages, page, data);

	struct cursor cursor = { { data ? data->d_buf : NULL, data ? data->d_size : 0 } };
	cursor_bytes(&cursor, address - page);
	return cursor;
}

bool code_equals(struct code *code, uint64_t address, const char *bytes, size_t size)
{
	struct cursor cursor = code_at(code, address);

	return cursor.rest.data && cursor.rest.size >= size &&
	       !memcmp(cursor.rest.data, bytes, size);
}

/* The kernel's struct sigcontext: the places of sp and pc, and DWARF's number for each word. */
struct context {
	uint8_t sp, pc, count;
	uint8_t numbers[REGISTER_LIMIT];
};

/* clang-format off */
static const struct context
	x86_64_context = { 15, 16, 15, { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2 } },
	i386_context = { 3, 10, 8, { 7, 6, 5, 4, 3, 2, 1, 0 } },
	arm64_context = { 31, 32, 31, { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17,
					18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30 } };

static const struct trampoline {
	uint16_t machine;
	const char *bytes;
	uint8_t size;
	uint8_t last; /* the offset of its last instruction that leaves the stack as it was */
	const struct context *context; /* NULL at a root */
	int16_t context_offset;
} trampolines[] = {
	/* These call sigreturn or rt_sigreturn. */
	{ EM_X86_64,  INSTRUCTIONS("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 7, &x86_64_context, 40 },
	{ EM_386,     INSTRUCTIONS("\x58\xb8\x77\0\0\0\xcd\x80"),     0, &i386_context, 20 },
	{ EM_386,     INSTRUCTIONS("\xb8\x77\0\0\0\xcd\x80"),         5, &i386_context, 16 },
	{ EM_386,     INSTRUCTIONS("\xb8\xad\0\0\0\xcd\x80"),         5, &i386_context, 176 },
	{ EM_AARCH64, INSTRUCTIONS("\x68\x11\x80\xd2\x01\0\0\xd4"),   4, &arm64_context, 312 },
	/* glibc's makecontext() has its function return to these, which look at uc_link. */
	{ EM_X86_64,  INSTRUCTIONS("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff") },
	{ EM_386,     INSTRUCTIONS("\x8d\x24\x9c\x83\x3c\x24\0") },
};
/* clang-format on */

static void context_rule(const struct trampoline *trampoline, struct rule *rule)
{
	const struct context *context = trampoline->context;
	int word = rule->convention->word;

	rule->kind = RULE_OFFSETS;
	rule->is_signal = true;
	rule->cfa_register = rule->convention->sp;
	rule->cfa_offset = trampoline->context_offset;
	rule->pc_offset = (int16_t)(context->pc * word);
	rule->sp_offset = (int16_t)(context->sp * word);
	for (int i = 0; i < context->count; i++)
		rule_add_slot(rule, context->numbers[i], i * word);
}

bool code_trampoline_rule(struct code *code, uint64_t address, struct rule *rule)
{
	for (const struct trampoline *it = trampolines; it < trampolines + COUNT_OF(trampolines);
	     it++) {
		if (it->machine != code->convention->machine ||
		    !(code_equals(code, address, it->bytes, it->size) ||
		      code_equals(code, address - it->last, it->bytes, it->size)))
			continue;
		rule->kind = RULE_ROOT;
		rule->is_trampoline = true;
		if (it->context)
			context_rule(it, rule);
		return true;
	}
	return false;
}
