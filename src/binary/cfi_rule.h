/* For cfi*.c alone: what a rule holds. */
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/map.h"
#include "binary/cfi.h"

/* Registers are by their DWARF numbers. */
struct convention {
	uint16_t machine; /* ELF's */
	uint8_t word, sp, fp;
	uint8_t count;	    /* of general registers */
	bool has_red_zone;  /* a leaf may keep values below the stack pointer */
	uint32_t preserved; /* across a call */
	uint64_t code_mask; /* the bits of a return address that are no signature */
};

/* NULL for a machine that is not known. */
const struct convention *convention_find(unsigned machine);

enum {
	MOST_OPERATIONS = 256, /* in an expression, and in a run of one, since it can loop */
	ROW_CFA = REGISTER_LIMIT + 1,
	ROW_PARTS,
};

/* An expression for each register, and one for the CFA. It is one block of memory. */
struct cfi_row {
	uint16_t starts[ROW_PARTS + 1];
	Dwarf_Op ops[];
};

struct cfi_row *row_copy(Dwarf_Frame *frame);

/* Returns how many operations it has: none for a register that the row does not mention. */
static inline size_t row_part(const struct cfi_row *row, size_t part, const Dwarf_Op **ret)
{
	*ret = row->ops + row->starts[part];
	return row->starts[part + 1] - row->starts[part];
}

/* Files hold these values, so new ones go last. */
enum rule_kind {
	RULE_NONE,
	RULE_ROOT,
	RULE_OFFSETS, /* all but a few in ten thousand */
	RULE_CLONE,   /* those offsets in the parent; the child, whose result is 0, is a root */
	RULE_GENERAL, /* a row, evaluated at each step */
};

struct __attribute__((packed)) slot {
	uint8_t number;
	int16_t offset;
};

/*
 * The CFA is the caller's stack pointer, unless a slot holds that, and slots lie at offsets from
 * it. Equal rules are found by their bytes, so there is no padding.
 */
struct rule {
	const struct convention *convention;
	struct cfi_row *row;
	uint32_t kept; /* the registers that still have the caller's values */
	int32_t cfa_offset;
	int16_t pc_offset;
	int16_t sp_offset;   /* if `is_signal` */
	uint8_t pc_register; /* where the return address is, if `pc_in_register` */
	bool pc_in_register;
	uint8_t kind;
	uint8_t cfa_register;
	bool is_signal; /* the caller was interrupted */
	bool is_trampoline;
	uint8_t slot_count;
	uint8_t unused[5];
	struct slot slots[REGISTER_LIMIT];
};

/* The registers whose values can matter to the caller. */
static inline uint32_t rule_wanted(const struct rule *rule)
{
	const struct convention *convention = rule->convention;

	return rule->is_signal ? UINT32_MAX >> (REGISTER_LIMIT - convention->count)
			       : convention->preserved | 1U << convention->sp;
}

static inline void rule_add_slot(struct rule *rule, unsigned number, int offset)
{
	rule->slots[rule->slot_count++] = (struct slot){ number, (int16_t)offset };
}

/* An object's instructions, read a page at a time. */
struct code {
	const struct convention *convention; /* NULL for a machine that is not known */
	struct object *object;
	Dwarf_CFI *eh_frame; /* or NULL */
	struct map pages;    /* of Elf_Data, which libelf owns */
};

/* Whether .eh_frame says that the address has no caller. */
bool code_is_root(const struct code *code, uint64_t address);
/* Holds at least one whole instruction, if there is code at the address. */
struct cursor code_at(struct code *code, uint64_t address);
bool code_equals(struct code *code, uint64_t address, const char *bytes, size_t size);

#define INSTRUCTIONS(literal) literal, sizeof(literal) - 1
#define CODE_IS(code, address, literal) code_equals(code, address, INSTRUCTIONS(literal))

/* Each of these leaves the rule alone and returns false, unless it knows the code. */

/* What the kernel and the C library make a function return to. */
bool code_trampoline_rule(struct code *code, uint64_t address, struct rule *rule);
/* Code that is simple enough to follow to its return. */
bool arm64_simple_rule(struct code *code, uint64_t address, bool is_return, struct rule *rule);
bool x86_simple_rule(struct code *code, uint64_t address, bool is_return, struct rule *rule);

/* Corrects a rule from .eh_frame, if it is one that glibc is known to have wrong. */
void arm64_resolver_mend(struct code *code, uint64_t address, struct rule *rule);

/* Whether the address is in the straight run from `entry`, and that run never returns. */
bool x86_is_entry(struct code *code, uint64_t entry, uint64_t address);
bool x86_sets_frame_pointer(struct code *code, uint64_t function);

/* Whether the code at an object's entry point is musl's, for x86-64. */
bool musl_is_entry(struct code *code, uint64_t entry);
/* Whether this is where a new thread parts from its parent. */
bool musl_is_thread_start(struct code *code, uint64_t address);
bool musl_root_rule(struct code *code, uint64_t entry, uint64_t address, struct rule *rule);
