/* Finds the rule for an address, once. */
#include <dwarf.h>
#include <fnmatch.h>
#include <gelf.h>

#include "binary/cfi_chart.h"
#include "binary/parts.h"

#define MOST_ROWS_BACK 64

static const struct convention conventions[] = {
	{ EM_X86_64, .word = 8, .sp = 7, .fp = 6, .count = 16, .has_red_zone = true,
	  .preserved = 0xf048, .code_mask = UINT64_MAX },
	{ EM_386, .word = 4, .sp = 4, .fp = 5, .count = 8, .preserved = 0xe8,
	  .code_mask = UINT32_MAX },
	{ EM_AARCH64, .word = 8, .sp = 31, .fp = 29, .count = 32, .preserved = 0x3ff80000,
	  .code_mask = UINT64_MAX >> 16 },
};

const struct convention *convention_find(unsigned machine)
{
	for (size_t i = 0; i < COUNT_OF(conventions); i++)
		if (conventions[i].machine == machine)
			return &conventions[i];
	return NULL;
}

#define BUILTINS_LEAST \
	(128 << 10) /* bytes: a tenth of V8's, and more than any routine in assembly */

struct cfi {
	struct code code;
	uint64_t entry;
	bool is_linked;	     /* to a loader, so it holds no C library */
	struct chart *chart; /* or NULL */
	bool has_own_debug_frame, debug_frame_sought;
	bool is_v8, v8_sought;
	Dwarf_CFI *debug_frame; /* or NULL */
	uint64_t dropped_end;	/* below this, .debug_frame may describe code that was not linked */
	struct map by_address[2]; /* interrupted, and returned to */
	struct map by_hash;	  /* owns the rules, which are few */
};

static bool elf_has_debug_frame(Elf *elf)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), &header);)
		if (strstr(elf_strptr(elf, names, header.sh_name) ?: "", "debug_frame"))
			return true;
	return false;
}

static bool elf_has_interpreter(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			return true;
	return false;
}

static struct cfi *cfi_new(struct object *object)
{
	struct cfi *cfi = NEW(struct cfi);
	GElf_Ehdr header;

	cfi->code.object = object;
	if (!gelf_getehdr(object_elf(object), &header) || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return cfi;
	cfi->code.convention = convention_find(header.e_machine);
	cfi->entry = header.e_entry;
	cfi->is_linked = elf_has_interpreter(object_elf(object));
	cfi->has_own_debug_frame = elf_has_debug_frame(object_elf(object));
	cfi->code.eh_frame = dwarf_getcfi_elf(object_elf(object));
	return cfi;
}

void cfi_free(struct cfi *cfi)
{
	MAP_EACH(entry, &cfi->by_hash)
		rule_free(entry->value);
	map_cleanup(&cfi->by_hash);
	chart_free(cfi->chart);
	map_cleanup(&cfi->code.pages);
	map_cleanup(&cfi->by_address[0]);
	map_cleanup(&cfi->by_address[1]);
	dwarf_cfi_end(cfi->code.eh_frame);
	free(cfi);
}

/* The caller frees it. NULL if the table, which may be NULL, has none. */
static Dwarf_Frame *row_find(Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *row;

	return dwarf_cfi_addrframe(table, address, &row) ? NULL : row;
}

/* False unless the CFA is a register plus a constant. */
static bool row_cfa(Dwarf_Frame *row, uint8_t *ret_register, int32_t *ret_offset)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(row, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx ||
	    ops->number >= REGISTER_LIMIT || (int64_t)ops->number2 != (int32_t)ops->number2)
		return false;
	*ret_register = ops->number;
	*ret_offset = (int32_t)ops->number2;
	return true;
}

struct whereabouts {
	enum {
		UNDEFINED, /* or not mentioned: libdw does not tell these apart */
		UNCHANGED,
		IN_SLOT,
		IS_CFA,
		ELSEWHERE,
	} kind;
	int16_t offset;
};

static struct whereabouts row_register(Dwarf_Frame *row, int number)
{
	Dwarf_Op space[3], *ops;
	size_t count;

	if (dwarf_frame_register(row, number, space, &ops, &count))
		return (struct whereabouts){ ELSEWHERE };
	if (!count)
		return (struct whereabouts){ ops ? UNDEFINED : UNCHANGED };
	if (ops->atom != DW_OP_call_frame_cfa || count > 2)
		return (struct whereabouts){ ELSEWHERE };
	if (count == 1)
		return (struct whereabouts){ IN_SLOT };
	if (ops[1].atom == DW_OP_plus_uconst && (int64_t)ops[1].number == (int16_t)ops[1].number)
		return (struct whereabouts){ IN_SLOT, (int16_t)ops[1].number };
	return (struct whereabouts){ ops[1].atom == DW_OP_stack_value ? IS_CFA : ELSEWHERE };
}

/*
 * Compilers for x86-64 leave a register's slot in the table after they have popped it, and the copy
 * does not reach down there. That looks the same as a save in the red zone, which did not leave the
 * register as it was. The difference is whether the slot has ever been above the stack pointer.
 */
static bool slot_was_popped(const struct convention *convention, Dwarf_CFI *table, uint64_t address,
			    struct slot slot)
{
	for (int rows = 0; convention->has_red_zone && rows < MOST_ROWS_BACK; rows++, address--) {
		AUTO_FREE Dwarf_Frame *row = row_find(table, address);
		uint8_t base;
		int32_t offset;

		if (!row || row_register(row, slot.number).offset != slot.offset)
			return false;
		if (!row_cfa(row, &base, &offset) || base != convention->sp ||
		    slot.offset >= -(int64_t)offset)
			return true;
		dwarf_frame_info(row, &address, NULL, NULL);
	}
	return !convention->has_red_zone;
}

static void registers_place(Dwarf_CFI *table, Dwarf_Frame *row, uint64_t address, struct rule *rule)
{
	const struct convention *convention = rule->convention;
	bool is_from_sp = rule->kind == RULE_OFFSETS && rule->cfa_register == convention->sp;

	for (uint32_t rest = rule_wanted(rule); rest; rest &= rest - 1) {
		int number = __builtin_ctz(rest);
		struct whereabouts found = row_register(row, number);
		struct slot slot = { number, found.offset };

		if (found.kind <= UNCHANGED)
			rule->kept |= convention->preserved & 1U << number;
		else if (found.kind != (number == convention->sp ? IS_CFA : IN_SLOT))
			rule->kind = RULE_GENERAL;
		else if (found.kind == IN_SLOT && is_from_sp &&
			 slot.offset < -(int64_t)rule->cfa_offset &&
			 slot_was_popped(convention, table, address, slot))
			rule->kept |= 1U << number;
		else if (found.kind == IN_SLOT)
			rule_add_slot(rule, number, slot.offset);
	}
}

/* Returns where the row ends, or 0 if there is none. */
static uint64_t table_rule(Dwarf_CFI *table, uint64_t address, struct rule *rule)
{
	AUTO_FREE Dwarf_Frame *row = row_find(table, address);
	uint64_t end = 0;
	int link = row ? dwarf_frame_info(row, NULL, &end, &rule->is_signal) : -1;

	if (link < 0 || link > REGISTER_LIMIT)
		return 0;

	struct whereabouts pc = row_register(row, link);
	if (pc.kind == UNDEFINED) {
		rule->kind = RULE_ROOT;
		return end;
	}
	rule->is_trampoline = rule->is_signal;
	rule->pc_register = link;
	rule->pc_in_register = pc.kind == UNCHANGED;
	rule->pc_offset = pc.offset;
	bool is_simple = row_cfa(row, &rule->cfa_register, &rule->cfa_offset) &&
			 pc.kind <= IN_SLOT && !rule->is_signal;
	rule->kind = is_simple ? RULE_OFFSETS : RULE_GENERAL;
	registers_place(table, row, address, rule);
	if (rule->kind == RULE_GENERAL)
		rule->row = row_copy(row);
	return end;
}

/* The linker moves what describes a dropped function to address 0, from where it may reach code. */
static uint64_t dropped_end_find(Dwarf_CFI *table)
{
	for (uint64_t address = 0, end;; address = end) {
		AUTO_FREE Dwarf_Frame *row = row_find(table, address);
		if (!row || dwarf_frame_info(row, NULL, &end, NULL) < 0 || end <= address)
			return address;
	}
}

static bool debug_frame_rule(struct cfi *cfi, uint64_t address, struct rule *rule)
{
	if (!cfi->debug_frame_sought) {
		cfi->debug_frame = dwarf_getcfi(object_dwarf(cfi->code.object));
		cfi->dropped_end = dropped_end_find(cfi->debug_frame);
		cfi->debug_frame_sought = true;
	}
	return address >= cfi->dropped_end && table_rule(cfi->debug_frame, address, rule);
}

bool code_is_root(const struct code *code, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *row = row_find(code->eh_frame, address);

	return row && row_register(row, dwarf_frame_info(row, NULL, NULL, NULL)).kind == UNDEFINED;
}

static bool musl_rule(struct cfi *cfi, uint64_t address, bool is_return, struct rule *rule)
{
	if (!musl_is_entry(&cfi->code, cfi->entry))
		return false;
	if (musl_root_rule(&cfi->code, cfi->entry, address - is_return, rule))
		return true;
	if (!cfi->chart && !cfi->is_linked)
		cfi->chart = chart_new(&cfi->code);
	return cfi->chart && chart_rule(cfi->chart, address, is_return, rule);
}

static bool code_rule(struct cfi *cfi, uint64_t address, bool is_return, struct rule *rule)
{
	if (rule->convention->machine == EM_AARCH64)
		return arm64_simple_rule(&cfi->code, address, is_return, rule);
	if (musl_rule(cfi, address, is_return, rule))
		return true;
	if (!x86_is_entry(&cfi->code, cfi->entry, address - is_return))
		return x86_simple_rule(&cfi->code, address, is_return, rule);
	rule->kind = RULE_ROOT;
	return true;
}

static bool gap_runs_on(const struct cfi *cfi, uint64_t address, int64_t stride)
{
	for (int i = 1; i <= BUILTINS_LEAST / llabs(stride); i++) {
		AUTO_FREE Dwarf_Frame *row = row_find(cfi->code.eh_frame, address + i * stride);
		if (row)
			return false;
	}
	return true;
}

/*
 * V8's builtins are a JIT's code that was compiled ahead of time, and share their frames. Once
 * they are stripped, as Debian's are, they are known as V8's one long stretch without rules.
 */
static bool is_builtin(struct cfi *cfi, uint64_t address, const struct symbol *symbol)
{
	if (symbol)
		return !strncmp(symbol->name, "Builtins_", strlen("Builtins_"));
	if (!cfi->v8_sought)
		cfi->is_v8 =
			symbols_named(object_symbols(cfi->code.object), "_ZN2v82V810GetVersionEv");
	cfi->v8_sought = true;
	return cfi->is_v8 && cfi->code.eh_frame &&
	       (gap_runs_on(cfi, address, 4096) || gap_runs_on(cfi, address, -4096));
}

/* A function that sets a frame pointer has it whenever it calls. */
static void pointer_rule(struct cfi *cfi, uint64_t address, bool is_return, struct rule *rule)
{
	const struct symbol *symbol =
		symbols_find(object_symbols(cfi->code.object), address - is_return);
	int word = cfi->code.convention->word;

	if (!is_builtin(cfi, address, symbol) &&
	    !(symbol && is_return && x86_sets_frame_pointer(&cfi->code, symbol->start)))
		return;
	rule->kind = RULE_OFFSETS;
	rule->cfa_register = cfi->code.convention->fp;
	rule->cfa_offset = 2 * word;
	rule->pc_offset = (int16_t)-word;
	rule_add_slot(rule, cfi->code.convention->fp, -2 * word);
}

/* Go's table gives these callers, which they lack: a goroutine's root, and those of threads. */
static bool is_go_root(const struct cfi *cfi, uint64_t address)
{
	const struct symbol *symbol = symbols_find(object_symbols(cfi->code.object), address);

	return symbol &&
	       !fnmatch("runtime.@(goexit|rt0_go|clone)?(.abi0)", symbol->name, FNM_EXTMATCH);
}

/* A debug file is opened late, since that is slow and most gaps in .eh_frame are the linker's. */
static struct rule rule_make(struct cfi *cfi, uint64_t address, bool is_return)
{
	struct rule rule = { cfi->code.convention }, trampoline = rule;

	if (!rule.convention)
		return rule;

	/* _start says that it is a root only after its first instruction, which may be an endbr. */
	if (address == cfi->entry && !is_return && code_is_root(&cfi->code, address + 4))
		return (struct rule){ rule.convention, .kind = RULE_ROOT };

	/* The byte before a trampoline may be the last of any function. */
	uint64_t end = table_rule(cfi->code.eh_frame, address - is_return, &rule);
	if ((end <= address || rule.is_signal) &&
	    code_trampoline_rule(&cfi->code, address, &trampoline)) {
		free(rule.row);
		return trampoline;
	}
	if (rule.convention->machine == EM_AARCH64)
		arm64_resolver_mend(&cfi->code, address, &rule);
	if (rule.kind == RULE_NONE && cfi->has_own_debug_frame) {
		if (is_return && is_go_root(cfi, address - 1))
			return (struct rule){ rule.convention, .kind = RULE_ROOT };
		debug_frame_rule(cfi, address - is_return, &rule);
	}
	if (rule.kind == RULE_NONE && !code_rule(cfi, address, is_return, &rule) &&
	    !debug_frame_rule(cfi, address - is_return, &rule))
		pointer_rule(cfi, address, is_return, &rule);
	return rule;
}

static struct rule *rule_intern(struct cfi *cfi, const struct rule *rule)
{
	uint64_t key = (uintptr_t)rule->row + ((uint64_t)rule->cfa_offset << 32) + rule->kept;
	struct rule *known;

	for (size_t i = 0; i < rule->slot_count; i++)
		key = key * 1021 + rule->slots[i].number + rule->slots[i].offset * 32;
	for (key <<= 4; (known = map_get(&cfi->by_hash, key)); key++)
		if (!memcmp(known, rule, sizeof *rule))
			return known;
	known = NEW(struct rule);
	*known = *rule;
	map_put(&cfi->by_hash, key, known);
	return known;
}

const struct rule *cfi_rule(struct object *object, uint64_t address, bool is_return)
{
	struct object_readers *readers = object_readers(object);
	struct cfi *cfi = readers->cfi ?: (readers->cfi = cfi_new(object));
	struct rule *known = map_get(&cfi->by_address[is_return], address);

	if (!known) {
		struct rule rule = rule_make(cfi, address, is_return);
		known = rule_intern(cfi, &rule);
		map_put(&cfi->by_address[is_return], address, known);
	}
	return known;
}
